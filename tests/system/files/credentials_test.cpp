// Variables that look like credentials stay at a job's origin.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class Secrets : public Federation {
 protected:
  static constexpr std::string_view kValue = "wJalrXUtnFEMI7K7MDENG";
  const std::string withSecret = fmt::format("MAX_TOKENS=5 AWS_SECRET_ACCESS_KEY={} ", kValue);

  [[nodiscard]] bool westHasTheValue() {
    west.stop(SIGTERM);
    return west.output(
                   "ferry store dump --contents; cat west/spool/*/*/sheet west/ferryd.log 2>&1 || "
                   "true")
               .find(kValue) != std::string::npos;
  }
};

TEST_F(Secrets, APortableJobGoesWithoutThem) {
  start();
  // Past 32 KiB an environment is fetched in chunks.
  for (const std::string more : {"", "PADDING=$(seq 9999) "}) {
    const std::string id = ann.submit(withSecret + more + "bsub -K -q away -eo seen 'env >&2'");
    EXPECT_THAT(ann.read("seen"), AllOf(HasSubstr("MAX_TOKENS=5"), Not(HasSubstr("AWS_"))));
    EXPECT_THAT(ann.output("bjobs -UF " + id),
                HasSubstr("do not leave this cluster: AWS_SECRET_ACCESS_KEY"));
  }
  ann.await(ann.submit(withSecret + "bsub -q away sleep 600"), "RUN west");
  EXPECT_FALSE(westHasTheValue());
}

TEST_F(Secrets, AJobThatMayNeedOneWaitsForHomeAndWhyNamesIt) {
  start();
  const GatedJob busy = ann.startGated("-");
  ann.output(
      "echo 'echo $AWS_SECRET_ACCESS_KEY > by-program' > program; chmod +x program; touch in");
  const std::vector ids{
      ann.submit(withSecret + "bsub 'env > plain'"),
      ann.submit(withSecret + "bsub -f 'in >' 'echo $AWS_SECRET_ACCESS_KEY > by-command'"),
      ann.submit("cat program | " + withSecret + "bsub -f 'in >'"),
      ann.submit(withSecret + "bsub -f 'program >' sh -e program"),
      ann.submit(withSecret + "bsub -f 'in >' ./program")};
  east.stop(SIGKILL);
  start();
  for (const std::string& id : ids) {
    ann.awaitOutput("ferry why " + id, AllOf(HasSubstr("-env \"all, AWS_SECRET_ACCESS_KEY\""),
                                             HasSubstr("SEND_SECRETS")));
  }
  EXPECT_THAT(ann.output("ferry doctor"), HasSubstr("and 5 by their credentials"));
  busy.release();
  for (const std::string& id : ids) ann.await(id, "DONE -");
  for (const std::string file : {"plain", "by-command", "by-program"})
    EXPECT_THAT(ann.read(file), HasSubstr(kValue));
  EXPECT_FALSE(westHasTheValue());
}

TEST_F(Secrets, TheyTravelIfTheUserOrTheSiteSaysSo) {
  start();
  ann.startGated("-");
  const std::string named =
      ann.submit(withSecret + "bsub -env 'all, AWS_SECRET_ACCESS_KEY' 'env > named'");
  ann.await(named, "DONE west");
  const std::string id = ann.submit(withSecret + "bsub 'env > trusted'");
  ann.awaitReason(id, "credential");
  set(east, "Peer", "SEND_SECRETS", "Y");
  reconfigure(east);
  ann.await(id, "DONE west");
  for (const std::string file : {"named", "trusted"})
    EXPECT_THAT(ann.read(file), HasSubstr(kValue));
}

TEST_F(Secrets, ACommandThatBmodMakesUseOneNoLongerGoes) {
  start();
  const std::string id = ann.submit(withSecret + "bsub -H -q away true");
  ann.output("bmod -Z 'echo $AWS_SECRET_ACCESS_KEY' " + id + " && bresume " + id);
  ann.awaitReason(id, "uses a variable that looks like a credential");
}

TEST_F(RootFederation, TheNamesOfAJobsCredentialsAreItsOwnersToSee) {
  start();
  ann.startGated("-");
  const std::string id = ann.submit("PROJECT_X_TOKEN=abc bsub true");
  ann.awaitOutput("ferry why " + id, HasSubstr("PROJECT_X_TOKEN"));
  EXPECT_THAT(bob.output("ferry why " + id + "; bjobs -UF " + id),
              AllOf(HasSubstr("credential"), Not(HasSubstr("PROJECT_X"))));
}

}  // namespace
}  // namespace ferry::test
