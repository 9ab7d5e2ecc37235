// What an array's element is told, and where its files go.
#include <fmt/core.h>

#include <set>
#include <sstream>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::EndsWith;

class RunningElements : public Federation {
 protected:
  void awaitDone(const std::string& id, int elements) const {
    ann.awaitOutput(fmt::format("bjobs -a -noheader -o stat {} | grep -c DONE", id),
                    fmt::format("{}\n", elements));
  }
};

TEST_F(RunningElements, EachKnowsItsPlaceInTheArray) {
  start();
  const std::string job =
      " -J 'scan[2-8:3,20]' -o out.%J.%I 'echo $LSB_BATCH_JID $LSB_JOBNAME $LSB_JOBINDEX"
      " $LSB_JOBINDEX_STEP $LSB_JOBINDEX_END remote=$LSB_REMOTEJID.$LSB_REMOTEINDEX'";
  awaitDone(ann.submit("bsub -q away" + job), 4);
  EXPECT_THAT(ann.read("out.1.5"),
              AllOf(HasSubstr("\nSubject: Job 1[5]: <scan[2-8:3,20]> in cluster <east> Done\n"),
                    EndsWith("\n1[5] scan[5] 5 3 20 remote=1.5\n")));
  EXPECT_THAT(ann.read("out.1.20"), EndsWith("\n1[20] scan[20] 20 1 20 remote=1.20\n"));

  awaitDone(ann.submit("LSB_REMOTEJID=7 LSB_REMOTEINDEX=7 bsub -clusters east" + job), 4);
  EXPECT_THAT(ann.read("out.2.8"), EndsWith("\n2[8] scan[8] 8 3 20 remote=.\n"));
}

TEST_F(RunningElements, EveryPathTakesTheIndex) {
  start();
  ann.output("for i in 1 2; do echo in$i > in.$i; echo sent$i > sent.$i; done");
  const std::string id = ann.submit(
      "bsub -q away -J 'a[1-2]' -cwd work.%I -i ../in.%I -o ../logs/ -e err.%I"
      " -f 'sent.%I > got' -f 'back.%I < made' 'cat - got | tee made; echo $LSB_JOBINDEX >&2'");
  awaitDone(id, 2);
  for (const int index : {1, 2}) {
    const std::string text = fmt::format("in{0}\nsent{0}\n", index);
    EXPECT_THAT(ann.read(fmt::format("logs/1.{}.out", index)), HasSubstr(text));
    EXPECT_EQ(ann.read(fmt::format("work.{0}/err.{0}", index)), fmt::format("{}\n", index));
    EXPECT_EQ(ann.read(fmt::format("back.{}", index)), text);
  }
}

// East's runners write the file themselves, while its gateway writes for those at west.
TEST_F(RunningElements, ThoseThatShareAFileDoNotInterleave) {
  constexpr int kElements = 9;
  constexpr std::size_t kLines = 300'000;  // Several writes.
  start();
  const std::string id = ann.submit(
      fmt::format("bsub -J 'a[1-{}]' -o out 'yes =$LSB_JOBINDEX | head -n {}'", kElements, kLines));
  awaitDone(id, kElements);
  EXPECT_EQ(ann.output("bjobs -a -noheader -o forward_cluster 1 | LC_ALL=C sort -u"), "-\nwest\n");
  std::istringstream runs(ann.output("uniq -c out | grep -E ' (=[0-9]$|Subject)'"));
  std::set<char> seen;
  for (std::string subject, body; std::getline(runs, subject) && std::getline(runs, body);) {
    EXPECT_THAT(subject, HasSubstr(fmt::format("Subject: Job 1[{}]:", body.back())));
    EXPECT_EQ(std::stoul(body), kLines);
    seen.insert(body.back());
  }
  EXPECT_EQ(seen.size(), kElements);
}

}  // namespace
}  // namespace ferry::test
