// Submitting, reading and controlling jobs over HTTP.
#include <filesystem>

#include "tests/system/support/api_client.h"

namespace ferry::test {
namespace {

using JobsOverHttp = WithApi<Federation>;

TEST_F(JobsOverHttp, ArgumentsStayArgumentsAtAPeer) {
  start();
  const ApiClient api = clientOf(ann);
  EXPECT_EQ(api.outputOf(api.submit(R"j({"queue": "away", "command":
      ["printf", "<%s>", "$HOME", "a b", "", "'\"", "; false", "*", "x\ny", "`id`", "é\\n"]})j")),
            "<$HOME><a b><><'\"><; false><*><x\ny><`id`><é\\n>");
  // The shell's own `echo` would read the backslash, and `eval` and `A=b` are no programs.
  EXPECT_EQ(api.outputOf(api.submit(R"({"command": ["echo", "a\\nb"]})")), "a\\nb\n");
  for (const char* body : {R"({"command": ["eval", "true"]})", R"({"command": ["A=/b", "true"]})"})
    api.await("jobs/" + api.submit(body), ".exit_code", "127");
}

TEST_F(JobsOverHttp, AScriptHasItsDirectivesFolderVariablesAndDependency) {
  start();
  const ApiClient api = clientOf(ann);
  ann.output("mkdir 'my work'");
  const std::string first = api.submit(R"({"command": ["true"], "hold": true})");
  const std::string array = api.submit(fmt::format(
      R"j({{"script": "#!/bin/sh\r\n#BSUB -P lab -W 9\r\necho $LSB_JOBINDEX $X $(id -un) $PWD\r\n",
      "cwd": "{}", "env": {{"X": "a=b"}}, "name": "sweep", "array": "1-3:2", "depends": "done({})",
      "run_limit_seconds": 90, "memory_bytes": 8388608, "options": ["-g", "/a"]}})j",
      ann.path("my work"), first));
  EXPECT_EQ(api.picked("jobs/" + array,
                       "[.name, .project, .group, .array.pending, .requested.run_limit_seconds, "
                       ".requested.memory_bytes, (.why | test(\"dependency\"))]"),
            R"(["sweep","lab","/a",2,90,8388608,true])");
  EXPECT_THAT(api.call("jobs/" + array + "[3]/output"), replies(409, "not started"));
  EXPECT_THAT(api.call("jobs/" + array + "/output"), replies(400, "array"));
  EXPECT_THAT(api.post("jobs/" + first + "/resume"), replies(200));
  EXPECT_EQ(api.outputOf(array + "[3]"),
            fmt::format("3 a=b {} {}\n", ann.name(), ann.path("my work")));
}

TEST_F(JobsOverHttp, HooksRunAsTheUserAndOnceForAKeyAlsoAcrossARestart) {
  east.append("lsf.conf", "LSF_SERVERDIR=hooks\n");
  east.output("mkdir east/hooks");
  east.write("hooks/esub", R"(#!/bin/sh
. "$LSB_SUB_PARM_FILE"; echo "esub $(id -un) $LSB_SUB_JOB_NAME" >> calls
[ "$LSB_SUB_JOB_NAME" != bad ] || { echo Give a better name >&2; exit $LSB_SUB_ABORT_VALUE; }
echo Charged to site >&2; echo 'LSB_SUB_PROJECT_NAME="site"' > "$LSB_SUB_MODIFY_FILE")");
  east.write("hooks/epsub", "#!/bin/sh\necho epsub $LSB_SUB_JOB_ID >> calls");
  east.output("chmod -R a+rx east/hooks");
  start();
  const ApiClient api = clientOf(ann);
  const std::string key = "-H 'Idempotency-Key: one'";
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"], "name": "good"})", key),
              replies(201, R"("id":"1","messages":["Charged to site"])"));
  east.stop(SIGKILL);
  east.start();
  EXPECT_THAT(api.post("jobs", R"({"name":"good","command":["true"]})", key),
              replies(200, R"("id":"1")"));
  EXPECT_THAT(api.post("jobs", R"({"command": ["false"]})", key), replies(422, "used for job <1>"));
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"], "name": "bad"})"),
              replies(422, "Give a better name"));
  EXPECT_EQ(api.picked("jobs", "[.jobs[].project]"), R"(["site"])");
  EXPECT_EQ(ann.read("calls"), fmt::format("esub {0} good\nepsub 1\nesub {0} bad\n", ann.name()));
}

TEST_F(JobsOverHttp, ConcurrentRepeatsMakeOneJob) {
  start();
  const ApiClient api = clientOf(ann);
  const std::string line = api.curl("jobs", R"(-H 'Idempotency-Key: k' -d '{"command":["true"]}')");
  EXPECT_EQ(ann.output("for n in $(seq 12); do " + line + " & done | jq -r .id | uniq -c"),
            "     12 1\n");
}

TEST_F(JobsOverHttp, AJobIsChangedSignalledHeldRequeuedAndKilled) {
  start();
  const ApiClient api = clientOf(ann);
  const std::string job = "jobs/" + api.submit(R"({"hold": true, "run_limit_seconds": 600,
      "script": "trap 'echo got' USR1; echo ready; while :; do sleep 0.1; done"})");
  EXPECT_THAT(api.post(job, R"({"queue": "away", "run_limit_seconds": null})", "-X PATCH"),
              replies(200));
  EXPECT_EQ(api.picked(job, "[.queue, .requested.run_limit_seconds]"), R"(["away",null])");
  EXPECT_THAT(api.post(job, R"({"queue": "none"})", "-X PATCH"), replies(422, "No such queue"));
  EXPECT_THAT(api.post(job + "/signal", R"({"signal": "USR1"})"), replies(409, "not started"));
  EXPECT_THAT(api.post(job + "/resume"), replies(200));
  ann.awaitOutput(api.curl(job + "/output"), "ready\n");
  for (int repeat = 0; repeat < 2; ++repeat)
    EXPECT_THAT(api.post(job + "/signal", R"({"signal": 10})", "-H 'Idempotency-Key: s'"),
                replies(200));
  ann.awaitOutput(api.curl(job + "/output?offset=6"), HasSubstr("got\n"));
  EXPECT_THAT(api.post(job + "/hold"), replies(200));
  api.await(job, ".state", R"("USUSP")");
  EXPECT_EQ(api.picked(job, R"([.timeline[].text | select(test("USR1"))] | length)"), "1");
  EXPECT_THAT(api.post(job + "/requeue", R"({"hold": true})"), replies(200));
  api.await(job, ".state", R"("PSUSP")");
  EXPECT_THAT(api.post(job + "/kill"), replies(200));
  api.await(job, ".state", R"("EXIT")");
  EXPECT_THAT(api.post(job + "/kill"), replies(409, "already finished"));
  EXPECT_THAT(api.post("jobs/99/kill"), replies(404));
}

TEST_F(JobsOverHttp, OutputIsFollowedToItsLastByteAlsoIfItGoesToAFile) {
  start();
  const ApiClient api = clientOf(ann);
  const std::string job = "jobs/" + api.submit(R"({"queue": "away", "output": "out.%J",
      "script": "echo first; until [ -e go ]; do sleep 0.05; done; seq 200000; echo bad >&2"})");
  api.await(job, ".state", R"("RUN")");
  const auto follower = ann.spawn(api.curl(job + "/output?follow=true", "-f") + " > seen");
  ann.awaitOutput("cat seen", "first\n");
  ann.output("touch go");
  EXPECT_EQ(demo::finish(*follower).exitCode, 0);
  EXPECT_EQ(ann.run("(echo first; seq 200000; echo bad) | cmp - seen").exitCode, 0);
  ann.awaitOutput(api.curl(job + "/output"), HasSubstr("its output is in " + ann.path("out.1")));
}

TEST_F(JobsOverHttp, AFollowerIsCutOffWhenTheJobRunsAgain) {
  start();
  const ApiClient api = clientOf(ann);
  const std::string job = "jobs/" + api.submit(R"({"script": "echo run; sleep 600"})");
  api.await(job, ".state", R"("RUN")");
  const auto follower = ann.spawn(api.curl(job + "/output?follow=true") + " > seen");
  ann.awaitOutput("cat seen", "run\n");
  EXPECT_THAT(api.post(job + "/requeue"), replies(200));
  EXPECT_EQ(demo::finish(*follower).exitCode, 18) << "curl's code for an incomplete response";
  ann.awaitOutput(api.curl(job + "/output", "-i"), HasSubstr("Ferry-Attempt: 2"));
}

TEST_F(JobsOverHttp, ArraysAndNamesAreFound) {
  start();
  const ApiClient api = clientOf(ann);
  ann.output(
      "bsub -H -J 'Sweep[1-20]' true; bsub -H -J 20261231 true; bsub -H -J 1 true; bkill '1[3]'");
  const auto found = [&](const std::string& query) {
    return api.picked("jobs?" + query, R"([.jobs[].id] | join(" "))");
  };
  EXPECT_EQ(found("search=20261231"), R"("2")");
  EXPECT_EQ(found("search=1"), R"("1 2 3")");
  EXPECT_EQ(found("search=sweep[3]"), R"("1[3]")");
  EXPECT_EQ(found("search=sweep[21]"), R"("")");
  EXPECT_EQ(found("search=sweep[1-20]"), R"("1")");
  EXPECT_EQ(found("state=EXIT"), R"("1")");
  EXPECT_EQ(found("state=RUN,DONE"), R"("")");
  EXPECT_EQ(found("array=1&state=exit"), R"("1[3]")");
  EXPECT_EQ(found("array=1&limit=3&after=1[1]"), R"("1[2] 1[3] 1[4]")");
  EXPECT_EQ(api.picked("jobs?array=1&limit=3", ".next"), R"("1[3]")");
}

TEST_F(JobsOverHttp, BadInputIsNamedAndMakesNoJob) {
  start();
  const ApiClient api = clientOf(ann);
  EXPECT_THAT(api.post("jobs", R"({"command": ["true")"), replies(400, "not JSON"));
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"], "queu": "a"})"),
              replies(400, "did you mean queue?"));
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"], "queue": "none"})"),
              replies(422, "No such queue"));
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"], "cwd": "/none"})"),
              replies(422, "cwd: /none"));
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"], "tasks": 99})"), replies(422));
  EXPECT_THAT(api.post("jobs?queue=away", R"({"command": ["true"]})"),
              replies(400, "No such parameter"));
  ann.output("head -c 26000000 /dev/zero | tr '\\0' '[' > large; head -c 9000000 large > deep");
  EXPECT_THAT(api.call("jobs", "--data-binary @large"), replies(413, "bound"));
  EXPECT_THAT(api.call("jobs", "-H Expect: --data-binary @large"), replies(413, "bound"));
  EXPECT_THAT(api.call("jobs", "-H 'Transfer-Encoding: chunked' --data-binary @large"),
              replies(413, "bound"));
  EXPECT_THAT(api.call("jobs", "--data-binary @deep"), replies(400, "JSON object"));
  EXPECT_THAT(api.call("jobs", "-X PUT"), replies(405, "GET and POST"));
  EXPECT_THAT(api.call("jobs/1/nothing"), replies(404));
  EXPECT_THAT(api.call("jobs/%zz"), replies(400, "malformed"));
  EXPECT_EQ(api.picked("jobs", ".jobs"), "[]");
  EXPECT_THAT(api.post("jobs", R"({"command": ["true"]})", "-H 'Transfer-Encoding: chunked'"),
              replies(201));
}

TEST_F(JobsOverHttp, OddNamesStayTextInEveryReport) {
  start();
  const ApiClient api = clientOf(ann);
  ann.output(R"sh(odd=$(printf '<b>"\033\377\nx'); bsub -H -J "$odd" -P "é&" echo "$odd")sh");
  const std::string wanted = R"(["<b>\"\\x1b\\xff\\nx","é&",true])";
  const std::string filter = R"([.name, .project, (.details.command | contains("\\x1b"))])";
  EXPECT_EQ(api.picked("jobs/1", filter), wanted);
  EXPECT_EQ(api.picked("jobs", ".jobs[0] | " + filter), wanted);
  EXPECT_EQ(ann.line("ferry why --json 1 | jq -c " + shellWord(".jobs[0] | " + filter)), wanted);
  EXPECT_EQ(ann.line(R"sh(ferry token create --label "$(printf 'a\033\377')" >/dev/null
                          ferry token list --json | jq -c .tokens[1].label)sh"),
            R"("a\\x1b\\xff")");
  EXPECT_THAT(ann.output("ferry token list"), AllOf(HasSubstr("a\\x1b"), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace ferry::test
