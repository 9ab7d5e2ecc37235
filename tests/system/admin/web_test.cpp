// The routes behind the status page, and the metrics. tests/watch has the browser and Prometheus.
#include <fmt/core.h>

#include <netinet/in.h>
#include <sys/socket.h>

#include "platform/reserved_port.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;
using testing::StartsWith;

class WebRoutes : public Federation {
 protected:
  WebRoutes() { set(east, "Gateway", "HTTP", port.address()); }

  [[nodiscard]] std::string curl(const std::string& route, const std::string& options = "") const {
    return fmt::format("curl -sg {} {}", options, shellWord("http://" + port.address() + route));
  }

  [[nodiscard]] std::string picked(const std::string& route, const std::string& filter) const {
    return ann.line(fmt::format("{} | jq -c {}", curl("/api/v1/" + route), shellWord(filter)));
  }

  [[nodiscard]] std::string statusOf(const std::string& route,
                                     const std::string& options = "") const {
    return ann.run(curl(route, options + " -o /dev/null -w %{http_code}")).out;
  }

  [[nodiscard]] Fd connectAndSend(std::string_view bytes) const {
    Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{AF_INET, htons(port.number()), {htonl(INADDR_LOOPBACK)}};
    checked(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
            "connect");
    writeAll(socket.get(), bytes);
    return socket;
  }

  static std::string answerOn(const Fd& socket) { return readUpTo(socket.get(), 12); }

  ReservedPort port;
};

TEST_F(WebRoutes, MetricsFollowJobsLimitsAndLinks) {
  east.write("lsb.resources",
             section("Limit", {"NAME = abroad", "PER_USER = all", "FWD_JOBS = 1"}));
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  EXPECT_EQ(ann.whereRuns(), "-");
  ann.submit("bsub -q away -J 'a[1-5]' true");
  ann.awaitOutput(
      curl("/metrics"),
      AllOf(HasSubstr("ferry_jobs{cluster=\"west\",queue=\"away\",state=\"running\"} 1\n"),
            HasSubstr("ferry_jobs{cluster=\"\",queue=\"away\",state=\"pending\"} 5\n"),
            HasSubstr("ferry_waiting_jobs{reason=\"limit\"} 5\n"),
            HasSubstr("ferry_limit_used{keyword=\"FWD_JOBS\",limit=\"abroad\"} 1\n"),
            HasSubstr("ferry_link_up{peer=\"west\"} 1\n"),
            HasSubstr("ferry_forward_seconds_count 1\n"),
            HasSubstr("ferry_backend_seconds_count 1\n"),
            ContainsRegex("ferry_commit_seconds_count [1-9]"),
            Not(HasSubstr('"' + ann.name() + '"'))));
  west.stop(SIGKILL);
  ann.output("bkill " + job.id);
  ann.awaitOutput(curl("/metrics"), AllOf(HasSubstr("ferry_link_up{peer=\"west\"} 0\n"),
                                          HasSubstr("ferry_outbox_messages{peer=\"west\"} 1\n")));
  EXPECT_EQ(statusOf("/healthz"), "200");
}

TEST_F(WebRoutes, HealthFailsWithItsCause) {
  set(east, "Gateway", "MIN_FREE_MB", "2000000000");
  start();
  ann.awaitOutput(curl("/healthz"), HasSubstr("MIN_FREE_MB"));
  EXPECT_EQ(statusOf("/healthz"), "503");
}

TEST_F(WebRoutes, NothingOfACommandIsShownOrFound) {
  set(east, "Gateway", "ADMINS", "all");
  start();
  const Outcome ended = ann.run(
      "SECRET=secret bsub -K -q away -o secret/out -cwd /secret -E 'true secret' 'echo secret; "
      "exit 3'");
  EXPECT_NE(ended.exitCode, 0);
  ann.submit("bsub -H -w 'done(1)' echo secret");
  for (const char* route : {"status", "jobs", "jobs/1", "jobs/2", "jobs?id=1", "history"}) {
    EXPECT_THAT(ann.output(curl(fmt::format("/api/v1/{}", route), "-f")), Not(HasSubstr("secret")));
  }
  EXPECT_EQ(picked("jobs", "[.jobs[].name]"), R"(["-","-"])");
  EXPECT_EQ(picked("jobs?name=secret", ".jobs"), "[]");
}

TEST_F(WebRoutes, AJobHasItsTimelineAndTheAnswerOfWhy) {
  start();
  ann.output(R"sh(bsub -K -q away -J "$(printf '<b>\377')" true)sh");
  EXPECT_EQ(picked("jobs/1", "[.name, .state, .cluster, (.timeline[].text | split(\" \")[0])]"),
            R"(["<b>\\xff","DONE","west","Submitted","Forwarded","Dispatched","Done"])");
  ann.submit("bsub -H -J 'a[1-3]' true");
  EXPECT_THAT(picked("jobs/2", ".why"), AllOf(HasSubstr("an array of 3"), HasSubstr("bresume")));
  EXPECT_EQ(picked("jobs/2[3]", ".id"), R"("2[3]")");
  EXPECT_EQ(picked("jobs/9", "."), R"({"error":"Job <9> is not found"})");
}

TEST_F(WebRoutes, TheListIsSearchedAndPaged) {
  start();
  ann.output("for n in $(seq 60); do echo -H -J run$n true; done > pack && bsub -pack pack");
  EXPECT_EQ(picked("jobs", "[(.jobs | length), .next]"), R"([50,"50"])");
  EXPECT_EQ(picked("jobs?after=50", "[.jobs[0].id, (.jobs | length), .next]"), R"(["51",10,null])");
  EXPECT_EQ(picked("jobs?name=un6&state=psusp&queue=normal&user=" + ann.name(), "[.jobs[].id]"),
            R"(["6","60"])");
  for (const char* query : {"state=RUN", "queue=away", "user=nobody", "id=61"})
    EXPECT_EQ(picked(fmt::format("jobs?{}", query), ".jobs"), "[]");
  for (const char* query : {"state=busy", "id=x", "after=-1", "sort=id"})
    EXPECT_EQ(statusOf(fmt::format("/api/v1/jobs?{}", query)), "400") << query;
}

TEST_F(WebRoutes, BadRequestsAreRefusedAndHoldUpNobody) {
  start();
  std::vector<Fd> slow;
  for (int i = 0; i < 300; ++i) slow.push_back(connectAndSend("GET / HTTP/1.1\r\nHost:"));
  EXPECT_EQ(statusOf("/healthz"), "200");
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  EXPECT_EQ(answerOn(slow.back()), "HTTP/1.1 408");
  EXPECT_EQ(answerOn(connectAndSend("GET /" + std::string(20'000, 'x'))), "HTTP/1.1 431");
  EXPECT_EQ(answerOn(connectAndSend("words\r\n\r\n")), "HTTP/1.1 400");
  EXPECT_EQ(answerOn(connectAndSend("POST / HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n")),
            "HTTP/1.1 405");
  EXPECT_EQ(statusOf("/../ferry.key", "--path-as-is"), "404");
  EXPECT_THAT(
      ann.output(curl("/", "-i -r 0-1,0-1")),
      AllOf(StartsWith("HTTP/1.1 200"), HasSubstr("default-src 'none'"), HasSubstr("</html>")));
}

TEST_F(WebRoutes, TheAddressChangesWithNoRestart) {
  start();
  set(east, "Gateway", "HTTP", "");
  reconfigure(east);
  EXPECT_EQ(statusOf("/"), "000");
  set(east, "Gateway", "HTTP", port.address());
  reconfigure(east);
  EXPECT_EQ(statusOf("/"), "200");
  ann.awaitOutput(curl("/api/v1/history") + " | jq '.samples[-1].slots'", "3\n");
}

}  // namespace
}  // namespace ferry::test
