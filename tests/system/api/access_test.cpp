// Who may do what over HTTP.
#include <netinet/in.h>
#include <sys/socket.h>

#include "tests/support/private_network.h"
#include "tests/system/support/api_client.h"

namespace ferry::test {
namespace {

class HttpAccess : public WithApi<RootFederation> {
 protected:
  // The status and the body of a request without a token.
  [[nodiscard]] std::string anonymously(const std::string& words) const {
    return ann.run("curl -sg -o body -w '%{http_code} ' " + words + "; cat body").out;
  }

  void makeCertificate(const std::string& name) const {
    east.output(fmt::format(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={} "
        "-addext subjectAltName=IP:192.0.2.1 -keyout east/tls.key -out east/tls.pem",
        name));
  }
};

TEST_F(HttpAccess, OnlyTheOwnerAndAnAdministratorSeeOrChangeAJob) {
  set(east, "Gateway", "ADMINS", "ops");
  start();
  const std::string job =
      "jobs/" +
      clientOf(ann).submit(
          R"({"script": "echo secret $(id -un); sleep 600", "error": "secret.err", "env": {"A": "secret"}})");
  ann.awaitOutput("bpeek 1", HasSubstr("secret ann"));
  const ApiClient bobs = clientOf(bob);
  for (const std::string& route : {job, std::string("jobs"), std::string("jobs?search=secret")})
    EXPECT_THAT(bobs.call(route),
                AllOf(replies(200), Not(HasSubstr("secret")), Not(HasSubstr(ann.path("")))));
  for (const char* route : {"/output", "/output?follow=true"})
    EXPECT_THAT(bobs.call(job + route), replies(403, "permission denied"));
  for (const char* action : {"/kill", "/hold", "/resume", "/requeue"})
    EXPECT_THAT(bobs.post(job + action), replies(403, "permission denied"));
  EXPECT_THAT(bobs.post(job, R"({"project": "x"})", "-X PATCH"), replies(403));
  EXPECT_THAT(readFile(east.logFile()), HasSubstr("refused bob, who asked to kill a job"));

  const ApiClient reader = clientOf(ops, "--read-only");
  EXPECT_THAT(reader.call(job + "/output"), replies(200, "secret ann"));
  EXPECT_THAT(reader.post(job + "/kill"), replies(403, "read-only"));
  EXPECT_THAT(clientOf(ops).post(job + "/kill"), replies(200));
  EXPECT_THAT(readFile(east.logFile()), HasSubstr("ops asks to kill a job: 1"));
}

TEST_F(HttpAccess, ATokenExpiresIsRevokedAtOnceAndIsKeptNowhere) {
  set(east, "Gateway", "ADMINS", "ops");
  start();
  const ApiClient brief = clientOf(ann, "--expires 1s");
  ApiClient api = clientOf(ann);
  EXPECT_THAT(api.token, testing::MatchesRegex("ferry_[0-9a-f]{64}"));
  EXPECT_THAT(api.call("me"), replies(200, R"("user":"ann")"));

  ann.output(fmt::format("FERRY_TOKEN={0} H='Bearer {0}' bsub -K -q away -o seen env", api.token));
  EXPECT_THAT(ann.read("seen"), HasSubstr("LSB_JOBID=1"));
  expectRefused(ann.run("bsub echo " + api.token), "one of Ferry's tokens");
  EXPECT_THAT(api.post("jobs", R"({"script": "echo )" + api.token + "\"}"), replies(422, "tokens"));
  EXPECT_THAT(anonymously(url() + "/api/v1/me?token=" + api.token), replies(401));

  const std::string id = ann.line("ferry token list --json | jq -r .tokens[1].id");
  expectRefused(bob.run("ferry token revoke " + id), "no such token", 1);
  expectRefused(bob.run("ferry token list --user ann"), "permission denied", 1);
  ops.output("ferry token revoke " + id);
  EXPECT_THAT(api.call("me"), replies(401, "revoked"));
  ann.awaitOutput(brief.curl("me"), HasSubstr("has expired"));
  east.stop(SIGKILL);
  EXPECT_EQ(east.run("grep -rlF " + api.token + " east west home").out, "");
  east.start();
  EXPECT_THAT(api.call("status"), replies(401, "revoked"));
  api.token.back() = 'x';
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"]})"), replies(401, "no such token"));
  expectRefused(ann.run("ferry token create --expires 400d"), "366 days", 1);
}

TEST_F(HttpAccess, TheLocalSocketNeedsNoTokenAndNoAddress) {
  set(east, "Gateway", "HTTP", "");
  start();
  const std::string curl =
      R"sh(curl -sf --unix-socket "$(ferry env --json | jq -r .api_socket)" )sh";
  bob.output(curl + R"(-d '{"command": ["id", "-un"]}' http://localhost/api/v1/jobs)");
  bob.awaitOutput(curl + "http://localhost/api/v1/jobs/1/output", "bob\n");
}

TEST_F(HttpAccess, OtherHostsNeedTlsForATokenAndLeaveToReadWithoutOne) {
  const PrivateNetwork network;
  if (!network.hasPrivateNetwork()) GTEST_SKIP() << "It needs a network namespace.";
  east.output("PATH=$PATH:/usr/sbin; ip address add 192.0.2.1/32 dev lo");
  const std::string address = fmt::format("192.0.2.1:{}", port.number());
  set(east, "Gateway", "HTTP", address);
  start();
  EXPECT_THAT(ApiClient(ann, "http://" + address).call("me"), replies(403, "HTTPS"));
  for (const char* route : {"/api/v1/jobs", "/api/v1/status", "/metrics", "/healthz"})
    EXPECT_THAT(anonymously(address + route), replies(401, "HTTP_ANONYMOUS"));
  EXPECT_THAT(anonymously(address + "/"), replies(200, "<html"));

  makeCertificate("first");
  set(east, "Gateway", "HTTP_CERT", "tls.pem");
  set(east, "Gateway", "HTTP_KEY", "tls.key");
  set(east, "Gateway", "HTTP_ANONYMOUS", "Y");
  reconfigure(east);
  const std::string trust = "--cacert " + east.envDir() + "/tls.pem ";
  const ApiClient api(ann, "https://" + address);
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"]})", trust), replies(201));
  EXPECT_THAT(anonymously(trust + "https://" + address + "/metrics"), replies(200, "ferry_info"));
  EXPECT_THAT(anonymously("http://" + address + "/metrics"), replies(400, "takes https://"));
  EXPECT_THAT(anonymously(trust + "-d {} https://" + address + "/api/v1/jobs"), replies(401));

  makeCertificate("renewed");
  reconfigure(east);
  EXPECT_THAT(api.call("me", trust), replies(200));
  east.write("tls.key", "not a key");
  reconfigure(east);
  EXPECT_THAT(api.call("me", trust), replies(200));
  EXPECT_THAT(east.run("ferry doctor").out, HasSubstr("cannot use HTTP_KEY"));
  east.stop(SIGTERM);
  east.start();
  EXPECT_THAT(anonymously(address + "/metrics"), testing::StartsWith("000"));
}

TEST_F(HttpAccess, AnotherSitesPageAndAReboundNameAreRefused) {
  set(east, "Gateway", "HTTP_NAMES", "Portal.example.org, other");
  start();
  const ApiClient api = clientOf(ann);
  const std::string status = ' ' + url() + "/api/v1/status";
  for (const char* header :
       {"Origin: http://elsewhere.example", "Origin: null", "Sec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: same-site", "Host: rebound.example:7880", "Host: localhost.example"}) {
    EXPECT_THAT(anonymously("-H " + shellWord(header) + status), replies(403)) << header;
    EXPECT_THAT(api.post("jobs", R"({"command": ["true"]})", "-H " + shellWord(header)),
                replies(403))
        << header;
  }
  for (const std::string& header :
       std::vector<std::string>{"Origin: " + url(), "Host: portal.example.org", "Host: [::1]:1",
                                "Host: LOCALHOST:1", "Authorization: Basic YTpi"})
    EXPECT_THAT(anonymously("-H " + shellWord(header) + status), replies(200)) << header;
  EXPECT_THAT(api.call("me", "-H 'X-Forwarded-Proto: http'"), replies(403, "in the clear"));
  EXPECT_THAT(api.call("me", "-i"),
              AllOf(Not(HasSubstr("Access-Control")), Not(HasSubstr("Cookie"))));
  EXPECT_EQ(api.picked("jobs", ".jobs"), "[]");
}

TEST_F(HttpAccess, StalledUploadsAndAHookThatHangsHoldUpNobodyElse) {
  east.append("lsf.conf", "LSF_SERVERDIR=hooks\n");
  east.output("mkdir east/hooks");
  east.write("hooks/esub", "#!/bin/sh\n[ $USER = ann ] || { echo >> hangs; sleep 600; }");
  east.output("chmod -R a+rx east/hooks");
  start();
  const ApiClient api = clientOf(ann);
  const std::string body = R"({"command": ["true"]})";
  const auto hanging =
      bob.spawn("for n in $(seq 9); do " + clientOf(bob).curl("jobs", "-d " + shellWord(body)) +
                " & done; wait");
  bob.awaitOutput("wc -l < hangs", "4\n");
  std::vector<Fd> stalled;
  const auto stall = [&](const ApiClient& client, int requests, int bodyBytes) {
    for (int i = 0; i < requests; ++i) {
      const Fd& socket = stalled.emplace_back(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
      sockaddr_in address{AF_INET, htons(port.number()), {htonl(INADDR_LOOPBACK)}};
      checked(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
              "connect");
      writeAll(socket.get(), fmt::format("POST /api/v1/jobs HTTP/1.1\r\nContent-Length: {}\r\n"
                                         "Authorization: Bearer {}\r\n\r\n{{",
                                         bodyBytes, client.token));
    }
    return readUpTo(stalled.back().get(), 12);
  };
  EXPECT_EQ(stall(api, 50, 20'000'000), "HTTP/1.1 429");
  EXPECT_EQ(stall(clientOf(bob), 1000, 100), "HTTP/1.1 429");
  EXPECT_THAT(api.post("jobs", body), replies(201));
}

}  // namespace
}  // namespace ferry::test
