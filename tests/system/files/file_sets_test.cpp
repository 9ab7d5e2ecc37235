// `bsub -f` with folders and wildcards gives the same files at home and at a cluster with other
// disks.
#include "tests/system/support/workspace_federation.h"

namespace ferry::test {
namespace {

class FileSets : public OtherDisk, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    OtherDisk::SetUp();
    if (IsSkipped()) return;
    ann.output(
        "mkdir -p in/deep in/empty; echo a > in/a.txt; echo b > in/deep/b.txt; echo c > in/c.dat; "
        "echo h > in/.hidden.txt; "
        "chmod 750 in/c.dat; ln -s a.txt in/link; touch -d 2001-01-01 in/a.txt");
    startApart();
  }

  [[nodiscard]] Outcome runJob(const std::string& options, const std::string& line) const {
    return ann.run(fmt::format("bsub -K -clusters {} {} {}", GetParam(), options, shellWord(line)));
  }
  void expectDone(const std::string& options, const std::string& line) const {
    const Outcome outcome = runJob(options, line);
    EXPECT_EQ(outcome.exitCode, 0) << outcome.err << ann.output("bjobs -a -UF");
  }
};

TEST_P(FileSets, AFolderGoesAndComesWithItsModesLinksAndTimes) {
  expectDone("-f 'in > given' -f 'back < made'", "cp -a given made");
  EXPECT_EQ(ann.output(fmt::format("cd back; {}", kDescribeTree)),
            ann.output(fmt::format("cd in; {}", kDescribeTree)));
  EXPECT_THAT(story("1"), Not(HasSubstr("ferry fetch")));
  expectDone("-f 'in > sub/' -f 'list < l'", "ls sub > l");
  EXPECT_EQ(ann.read("list"), "in\n");
}

TEST_P(FileSets, APatternTakesItsMatchesAndNothingElse) {
  expectDone("-f 'in/*.txt > flat' -f 'in/*/b.* > nested' -f 'out < r?.log'",
             "find flat nested -type f | sort > r1.log; echo 2 > r2.log; echo no > r33.log");
  EXPECT_EQ(ann.output("grep -r . out | sort"),
            "out/r1.log:flat/a.txt\nout/r1.log:nested/deep/b.txt\nout/r2.log:2\n");
}

TEST_P(FileSets, UnderTheirOwnNamesTheyAreAsIfTheJobRanAtHome) {
  ann.output("mkdir results; echo older > results/old");
  expectDone("-f 'in/*.txt >' -f 'results <' -f '*.sum <'",
             "cat in/a.txt > results/new; echo s > one.sum");
  EXPECT_EQ(ann.output("grep -r . results *.sum | sort"),
            "one.sum:s\nresults/new:a\nresults/old:older\n");
}

TEST_P(FileSets, OnlyWhatChangedComesBackAndAppendsAddToEachFile) {
  const std::string inode = ann.output("stat -c %i in/c.dat");
  expectDone("-f 'in <> work'", "echo more >> work/a.txt; echo n > work/deep/new");
  EXPECT_EQ(ann.output("cat in/a.txt in/deep/new; stat -c %i in/c.dat"), "a\nmore\nn\n" + inode);
  expectDone("-f 'in << logs'", "mkdir logs; echo last > logs/a.txt");
  EXPECT_EQ(ann.read("in/a.txt"), "a\nmore\nlast\n");
}

TEST_P(FileSets, APatternWithNoMatchFailsTheJobAndANameWithBracketsIsAFile) {
  for (const char* option : {"-f 'in/*.none > x'", "-f 'out < *.none'"}) {
    EXPECT_NE(runJob(option, "true").exitCode, 0);
    EXPECT_THAT(ann.output("bjobs -a -UF $(bjobs -a -noheader -o id | sort -n | tail -1)"),
                HasSubstr("No file matches"));
  }
  ann.output("echo literal > 'a[1]'; echo other > a1");
  expectDone("-f 'a[1] > x' -f 'copy < y[2]'", "cp x 'y[2]'");
  EXPECT_EQ(ann.read("copy"), "literal\n");
}

INSTANTIATE_TEST_SUITE_P(At, FileSets, testing::Values("east", "west"),
                         [](const auto& one) { return std::string(one.param); });

}  // namespace
}  // namespace ferry::test
