// The stream of events.
#include "tests/system/support/api_client.h"

namespace ferry::test {
namespace {

class Events : public WithApi<Federation> {
 protected:
  // Returns once the stream is open. It goes to the file of that name.
  std::unique_ptr<ChildProcess> follow(const ApiClient& api, const std::string& file,
                                       const std::string& query = "",
                                       const std::string& options = "") const {
    auto follower = ann.spawn(api.curl("events" + query, options) + " > " + file);
    ann.awaitOutput("cat " + file, HasSubstr("event: ready"));
    return follower;
  }

  void awaitEvents(const std::string& file, const std::string& wanted) const {
    ann.awaitOutput(
        "sed -n 's/^data: {\"/{\"/p' " + file +
            R"( | jq -j '[.id, .state, .cluster, .exit_code] | map(values) | join(" ") + "; "')",
        wanted);
  }

  [[nodiscard]] std::string lastIdIn(const std::string& file) const {
    return ann.line("sed -n 's/^id: //p' " + file + " | tail -n 1");
  }
};

TEST_F(Events, TellEachChangeOnceAndResumeAfterACrash) {
  start();
  const ApiClient api = clientOf(ann);
  const auto first = follow(api, "first");
  const GatedJob job = ann.submitGated("-H -q away", 3);
  ann.output("bmod -P other 1; bresume 1");
  awaitEvents("first", "1 PSUSP; 1 PEND west; 1 RUN west; ");
  east.stop(SIGKILL);
  EXPECT_NE(demo::finish(*first).exitCode, 0);
  job.letEnd();
  east.start();
  ann.await(job.id, "EXIT west");
  ann.output("bsub -H -J 'a[1-2]' true; bkill '2[2]'");
  const auto second =
      follow(api, "second", "?after=1", "-H 'Last-Event-ID: " + lastIdIn("first") + "'");
  const auto ofOne = follow(api, "one", "?job=2&after=0");
  const auto ofOthers = follow(api, "others", "?user=nobody&after=0");
  ann.output("bkill 2");
  awaitEvents("second", "1 EXIT west 3; 2 PSUSP; 2[2] EXIT; 2[1] EXIT; 2 EXIT; ");
  awaitEvents("one", "2 PSUSP; 2[2] EXIT; 2[1] EXIT; 2 EXIT; ");
  awaitEvents("others", "");
}

TEST_F(Events, AnArraysStateFollowsItsElementsAndARepeatedSignalSparesTheNext) {
  start();
  const ApiClient api = clientOf(ann);
  const auto follower = follow(api, "events");
  const std::string lastOfArray =
      R"(sed -n 's/^data: //p' events | jq -r 'select(.id == "1").state' | tail -n 1)";
  ann.output("bsub -J 'a[1-3]%1' sleep 600");
  ann.awaitOutput(lastOfArray, "RUN\n");
  ann.output("bstop 1");
  ann.awaitOutput(lastOfArray, "USUSP\n");
  ann.output("bresume 1");
  ann.awaitOutput(lastOfArray, "RUN\n");
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_THAT(api.post("jobs/1/signal", R"({"signal": "USR1"})", "-H 'Idempotency-Key: s'"),
                replies(200));
    api.await("jobs/1[2]", ".state", R"("RUN")");
  }
  EXPECT_EQ(api.picked("jobs/1[2]", R"([.timeline[].text | select(test("USR1"))] | length)"), "0");
}

TEST_F(Events, AClientThatStallsMissesNothingAndHoldsUpNobody) {
  start();
  const ApiClient api = clientOf(ann);
  ann.output("mkfifo gate");
  const auto stalled = ann.spawn(api.curl("events?after=0") + " | (read x < gate; cat > late)");
  const auto quick = follow(api, "quick");
  for (int array = 1; array <= 40; ++array)
    ann.output(fmt::format("bsub -H -J 'a[1-1000]' true; bkill {}", array));
  ann.awaitOutput("grep -c EXIT quick", "40040\n");
  ann.output("echo > gate");
  ann.awaitOutput("grep EXIT late | sort -u | wc -l", "40040\n");
  EXPECT_EQ(ann.output("grep -c EXIT late"), "40040\n");
}

TEST_F(Events, APositionThatARestoreHasUndoneGetsAResetAndOldTokensFail) {
  start();
  const ApiClient before = clientOf(ann);
  ann.output("bsub -H true");
  east.output("ferry backup saved");
  const auto first = follow(before, "first");
  ann.output("bsub -H true");
  awaitEvents("first", "2 PSUSP; ");
  ann.output("ferry token revoke --user " + ann.name());
  EXPECT_NE(demo::finish(*first).exitCode, 0);
  east.stop(SIGTERM);
  east.output("ferry restore saved");
  east.start();
  EXPECT_THAT(before.call("me"), replies(401, "revoked"));
  const ApiClient api = clientOf(ann);
  const auto ahead = follow(api, "ahead", "?after=" + lastIdIn("first"));
  ann.awaitOutput("cat ahead", HasSubstr("event: reset"));
  ann.output("bkill 1");
  awaitEvents("ahead", "1 EXIT; ");
  const auto passed = follow(api, "passed", "?after=" + lastIdIn("first"));
  ann.awaitOutput("cat passed", HasSubstr("event: reset"));
  EXPECT_THAT(api.call("events?after=x"), replies(400, "after"));
}

}  // namespace
}  // namespace ferry::test
