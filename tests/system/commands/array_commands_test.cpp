// Listing and controlling arrays and dependent jobs, at real gateways.
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::StartsWith;

class ArrayCommands : public Federation {
 protected:
  // `NJOBS PEND DONE RUN EXIT SSUSP USUSP PSUSP`.
  void awaitCounts(const std::string& id, const std::string& counts) const {
    ann.awaitOutput("bjobs -A -noheader " + id + " | tr -s ' ' | cut -d ' ' -f 4-", counts + "\n");
  }

  [[nodiscard]] std::string names(const std::string& options) const {
    return ann.line("bjobs -noheader -o name " + options + " | xargs");
  }

  static std::string elements(const std::string& id, const std::string& list) {
    return "'" + id + "[" + list + "]'";
  }
};

constexpr const char* kTalker = " 'echo I am $LSB_JOBINDEX; exec sleep 600'";

TEST_F(ArrayCommands, ElementsAreListedAndControlledHereAndAtAPeer) {
  start();
  const std::string id = ann.submit(std::string("bsub -J 'sim[1-6]%3'") + kTalker);
  awaitCounts(id, "6 3 0 3 0 0 0 0");
  EXPECT_EQ(ann.output("bjobs -r -noheader -o 'jobid jobindex name forward_cluster'"),
            id + " 1 sim[1] -\n" + id + " 2 sim[2] west\n" + id + " 3 sim[3] west\n");
  EXPECT_EQ(names("-p " + id), "sim[4] sim[5] sim[6]");
  EXPECT_EQ(names("-J 'sim[2-6:2,99]'"), "sim[2] sim[4] sim[6]");
  EXPECT_EQ(names("-r -J 's*[3-4]'"), "sim[3]");
  EXPECT_THAT(ann.output("bjobs -p"), HasSubstr("reached its running element limit"));
  EXPECT_EQ(ann.run("bjobs " + elements(id, "7")).err, "Job <" + id + "[7]> is not found\n");
  EXPECT_EQ(ann.at(west).fields("'" + id + "[2]@east'", "jobid name"), id + "@east sim[2]");

  EXPECT_EQ(ann.output("bstop " + elements(id, "2,4")),
            "Job <" + id + "[2]> is being stopped\nJob <" + id + "[4]> is being stopped\n");
  awaitCounts(id, "6 2 0 2 0 0 1 1");
  EXPECT_EQ(names("-s"), "sim[2] sim[4]");
  EXPECT_EQ(ann.output("bresume 0"), "Job <" + id + "> is being resumed\n");
  awaitCounts(id, "6 3 0 3 0 0 0 0");

  ann.output("bkill -J 'sim[3,5-6]'");
  awaitCounts(id, "6 0 0 3 3 0 0 0");
  EXPECT_EQ(names(""), "sim[1] sim[2] sim[4]");
  expectRefused(ann.run("bkill " + elements(id, "5")), id + "[5]>: Job has already finished");
  EXPECT_THAT(ann.output("bhist -UF " + elements(id, "3")),
              AllOf(HasSubstr("Job <" + id + "[3]>, Job Name <sim[3]>"), HasSubstr("TERM_OWNER")));
  EXPECT_EQ(ann.output("bkill -J sim"), "Job <" + id + "> is being terminated\n");
  awaitCounts(id, "6 0 0 0 6 0 0 0");
  EXPECT_EQ(ann.run("bjobs -A").err, "No unfinished job array found\n");
}

TEST_F(ArrayCommands, BpeekShowsEachElementThatHasStarted) {
  start();
  const std::string id = ann.submit(std::string("bsub -J 'sim[1-4]%2'") + kTalker);
  const auto piece = [&](const std::string& index) {
    return "Job <" + id + "[" + index + "]>:\n<< output from stdout >>\nI am " + index + "\n";
  };
  ann.awaitOutput("bpeek " + id, piece("1") + "\n" + piece("2"));
  EXPECT_EQ(ann.output("bpeek -J sim"), piece("1") + "\n" + piece("2"));
  EXPECT_EQ(ann.output("bpeek " + elements(id, "2-4")), piece("2"));
  EXPECT_EQ(ann.output("bpeek -J 'sim[2]'"), "<< output from stdout >>\nI am 2\n");
  EXPECT_THAT(ann.at(west).output("bpeek " + id + "@east"), EndsWith("\nI am 2\n"));
  expectRefused(ann.run("bpeek " + elements(id, "4")), "Job has not started yet");
  expectRefused(ann.run("bpeek " + elements(id, "3-4")), "No such element has started");
  expectRefused(ann.run("bpeek -f " + id), "-f follows one element");
  ann.output("bkill " + id);
  awaitCounts(id, "4 0 0 0 4 0 0 0");
}

TEST_F(ArrayCommands, OnlyTheElementsThatFailedRunAgain) {
  start();
  const std::string id = ann.submit(
      "bsub -J 'sim[1-4]' 'echo $LSB_JOBINDEX >> runs; test -e mended -o $LSB_JOBINDEX -le 2'");
  awaitCounts(id, "4 0 2 0 2 0 0 0");
  EXPECT_THAT(ann.output("ferry why " + id),
              AllOf(StartsWith("Job <" + id + "> is an array of 4 element(s): 2 DONE, 2 EXIT.\n"),
                    HasSubstr("[3]> is EXIT"), EndsWith("  1 more like it\n")));
  EXPECT_EQ(ann.output("touch mended; brequeue -e " + id),
            "Job <" + id + "[3]> is being requeued\nJob <" + id + "[4]> is being requeued\n");
  awaitCounts(id, "4 0 4 0 0 0 0 0");
  EXPECT_EQ(ann.line("sort runs | xargs"), "1 2 3 3 4 4");
  expectRefused(ann.run("brequeue -e " + id), "Its elements are 4 DONE");
}

TEST_F(ArrayCommands, ALargeArrayIsExplainedAndKilledAsOne) {
  east.append("lsb.params", section("Parameters", {"MAX_JOB_ARRAY_SIZE = 3000"}));
  start();
  const std::string id = ann.submit("bsub -J 'big[1-3000]%2' sleep 600");
  awaitCounts(id, "3000 2998 0 2 0 0 0 0");
  const std::string why = ann.output("ferry why " + id);
  EXPECT_THAT(why, AllOf(HasSubstr("at most 2 at a time: 2998 PEND, 2 RUN.\n"),
                         HasSubstr("running element limit")));
  EXPECT_EQ(occurrences(why, "\n"), 3U) << why;
  EXPECT_EQ(ann.line("bstop " + elements(id, "1501-3000") + " | sed -n '1p;$='"),
            "Job <" + id + "[1501]> is being stopped\n1500");
  EXPECT_EQ(ann.output("bkill 0"), "Job <" + id + "> is being terminated\n");
  awaitCounts(id, "3000 0 0 0 3000 0 0 0");
}

TEST_F(ArrayCommands, AJobGroupIsListedWithThoseBelowItAndKilledWithout) {
  start();
  const std::string upper = ann.submit("bsub -H -J 'upper[1-2]' -g /a true");
  const std::string lower = ann.submit("bsub -H -J lower -g /a/b true");
  ann.submit("bsub -H -J apart -g /ab true");
  EXPECT_EQ(names("-g /a"), "upper[1] upper[2] lower");
  EXPECT_EQ(ann.fields(lower, "job_group"), "/a/b");
  EXPECT_EQ(ann.run("bjobs -A " + lower).err, "Job <" + lower + "> is not a job array\n");
  expectRefused(ann.run("bkill -g '' 0"), "-g: Option's argument is empty");
  EXPECT_EQ(ann.output("bkill -g /a 0"), "Job <" + upper + "> is being terminated\n");
  ann.output("bresume -g /a/b");
  ann.await(lower, "DONE -");
  EXPECT_EQ(names(""), "apart");
}

TEST_F(ArrayCommands, ADependentJobSaysWhatItWaitsFor) {
  start();
  const GatedJob parent = ann.submitGated("-q away", 1);
  const std::string condition = "done(" + parent.id + ")";
  const std::string child = ann.submit("bsub -w '" + condition + "' true");
  const std::string orphan = ann.submit("bsub -ti -w '" + condition + "' true");
  ann.awaitReason(child, "\n Job dependency condition not satisfied;\n");
  EXPECT_EQ(ann.fields(child, "dependency"), condition);
  EXPECT_THAT(ann.output("bjobs -UF " + child), HasSubstr("Dependency Condition <" + condition));

  parent.release();
  ann.awaitReason(child, "\n Dependency condition invalid or never satisfied;\n");
  EXPECT_THAT(ann.output("ferry why " + child), ContainsRegex("job " + parent.id + " is EXIT -> "));
  ann.await(orphan, "EXIT -");
  EXPECT_THAT(ann.output("ferry why " + orphan),
              AllOf(HasSubstr("TERM_ORPHAN_SYSTEM"), HasSubstr("Its dependency is " + condition)));
}

}  // namespace
}  // namespace ferry::test
