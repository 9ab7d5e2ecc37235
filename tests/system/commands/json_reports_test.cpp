// `--json` on the reports of `ferry`.
#include "tests/system/support/api_client.h"

namespace ferry::test {
namespace {

class JsonReports : public WithApi<Federation> {
 protected:
  [[nodiscard]] std::string picked(const std::string& report, const std::string& filter) const {
    return ann.line(fmt::format("ferry {} --json | jq -c {}", report, shellWord(filter)));
  }
};

TEST_F(JsonReports, HaveTheValuesOfTheTextAndTheApiInBytesAndIsoTimes) {
  east.write("lsb.resources", section("Limit", {"NAME = small", "PER_USER = all", "MEM = 100"}));
  start();
  const ApiClient api = clientOf(ann);
  const GatedJob job = ann.startGated("-", "-clusters east -R 'rusage[mem=50]'");
  ann.submit("bsub -H true");
  const std::string clusters =
      "[.clusters[] | [.name, .up, .slots, .free_slots, .waiting, .running]]";
  EXPECT_EQ(picked("status", clusters), R"([["east",true,1,0,1,1],["west",true,2,2,0,0]])");
  EXPECT_EQ(api.picked("clusters", clusters), picked("status", clusters));
  EXPECT_EQ(picked("top", "[.totals.running, .totals.held, (.limits[0] | .used, .max, .unit)]"),
            R"([1,1,52428800,104857600,"bytes"])");
  EXPECT_EQ(api.picked("status", "[.limits[0] | .used, .max, .unit]"), R"([50,100,"MB"])");
  EXPECT_EQ(ann.line("date +%s%3N -d " + picked("why 1", ".jobs[0].started")),
            api.picked("jobs/1", ".started"));
  EXPECT_EQ(picked("why 2", ".jobs[0] | [.state, (.reasons[0].remedy | test(\"bresume\"))]"),
            R"(["PSUSP",true])");

  EXPECT_EQ(picked("check", ".usable"), "true");
  EXPECT_EQ(picked("doctor", ".findings | length"),
            ann.line("ferry doctor | grep -cE '^(ok|note|FAULT) '"));
  ann.output("mkdir w; printf 12345 > w/file; ferry workspace init w");
  EXPECT_EQ(picked("workspace status w",
                   R"([(.largest[] | select(.name == "file").bytes), .clusters[0].name])"),
            R"([5,"west"])");
  EXPECT_EQ(east.output("ferry backup copy >/dev/null; ferry store verify --json copy | jq .sound"),
            "true\n");
  expectRefused(ann.run("ferry why --json 9"), "not found", 1);
  east.append("lsb.queues", "Begin Queue\n");
  const Outcome broken = ann.run("ferry check --json");
  EXPECT_EQ(broken.exitCode, 1);
  EXPECT_THAT(broken.out, AllOf(HasSubstr(R"("usable":false)"), HasSubstr(R"("kind":"error")")));
}

TEST_F(JsonReports, TopCountsReceivedJobsAndNamesTheLimitThatHoldsThem) {
  west.write("lsb.resources", section("Limit", {"NAME = one", "PER_USER = all", "SLOTS = 1"}));
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 5"}));
  start();
  ann.submit("bsub -q away -J 'a[1-3]' sleep 600");
  ann.at(west).awaitOutput(
      "ferry top --json | jq -c '[.totals.running, .totals.pending, (.waits[] | select(.received > "
      "0) | .reason, .received), (.pressing_limits[] | .name, .waiting)]'",
      "[1,2,\"limit\",2,\"one\",2]\n");
}

}  // namespace
}  // namespace ferry::test
