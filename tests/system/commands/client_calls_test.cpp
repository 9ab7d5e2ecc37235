// The calls that workflow tools make, and what each of them reads from the answers. Every job is
// forwarded. tests/clients runs the tools that can be installed.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::MatchesRegex;

class ClientCalls : public Federation {
 protected:
  void SetUp() override {
    east.write("lsb.params", section("Parameters", {"DEFAULT_QUEUE = away"}));
    start();
    ann.output("mkdir work logs");
  }

  // A script `job` that the user owns.
  void writeJob(const std::string& text) {
    ann.output(fmt::format("printf %s {} > job && chmod +x job", shellWord(text)));
  }

  // Tools find the id by a pattern, or as the first digits on either stream.
  std::string submit(const std::string& command) {
    const std::string reply = ann.output(command + " 2>&1");
    EXPECT_THAT(reply, MatchesRegex("Job <[0-9]+> is submitted to (default )?queue <away>.\n"));
    return reply.substr(reply.find('<') + 1, reply.find('>') - reply.find('<') - 1);
  }

  std::string ended(const std::string& command, const std::string& state) {
    std::string id = submit(command);
    ann.await(id, state + " west");
    return id;
  }

  std::string running(const std::string& command) { return ended(command, "RUN"); }

  json records(const std::string& command) { return json::parse(ann.output(command))["RECORDS"]; }
};

TEST_F(ClientCalls, Nextflow) {
  EXPECT_THAT(readFile(east.envDir() + "/lsf.conf"), MatchesRegex("([A-Z_]+=[^ \"\n]+\n)+"));
  const std::string name(511, 'n');
  writeJob(fmt::format(R"(#!/bin/bash
#BSUB -o {}
#BSUB -q away
#BSUB -n 2
#BSUB -R "span[hosts=1]"
#BSUB -W 01:30
#BSUB -M 512MB
#BSUB -R "select[mem>=1024MB] rusage[mem=1024MB]"
#BSUB -R "select[tmp>=1] rusage[tmp=1]"
#BSUB -J {}
sleep 600
)",
                       ann.path("work/.command.log"), name));
  const std::string id = running("bsub < job");
  EXPECT_EQ(ann.fields(id, "runtimelimit memlimit job_name"), "90.0 512 M " + name);
  for (const std::string queue : {"", "-q away"}) {
    EXPECT_THAT(ann.output("bjobs -w " + queue + " 2>&1"),
                MatchesRegex("JOBID +USER +STAT [^\n]*\n" + id + " +[^ ]+ +RUN [^\n]*\n"));
  }
  ann.output("bkill -d " + id);
  ann.awaitOutput("bjobs -w", "");
}

TEST_F(ClientCalls, NextflowArraysAndAccounts) {
  east.write("lsb.users", section("UserGroup", {"GROUP_NAME GROUP_MEMBER",
                                                fmt::format("account ({})", ann.name())}));
  reconfigure(east);
  writeJob(R"(#!/bin/bash
#BSUB -o /dev/null
#BSUB -J "nf-align[1-2]"
#BSUB -G account
touch "work/$LSB_JOBINDEX"; sleep 600
)");
  const std::string id = submit("bsub < job");
  ann.awaitOutput("ls work", "1\n2\n");
  ann.output(fmt::format("bkill -d '{}[2]'", id));
  ann.awaitOutput("bjobs -w | awk 'NR > 1 { print $1, $3, $7 }'", id + " RUN nf-align[1]\n");
}

TEST_F(ClientCalls, SnakemakePluginStartsUp) {
  EXPECT_THAT(ann.output("badmin showconf mbd"),
              AllOf(MatchesRegex("[^\n]+\n( +[A-Z_]+ = [^ \n][^\n]*\n)+"),
                    HasSubstr(" LSB_SHAREDIR = /"), HasSubstr(" LSF_UNIT_FOR_LIMITS = MB\n")));
  EXPECT_THAT(ann.output(R"sh(folder=$(badmin showconf mbd | sed -n 's/^ *LSF_CONFDIR = //p')
                              cluster=$(lsclusters | awk 'NR == 2 { print $1 }')
                              cat "$folder/lsbatch/$cluster/configdir/lsb.params")sh"),
              HasSubstr("DEFAULT_QUEUE = away\n"));
  ended("bsub -P genomes true", "DONE");
  EXPECT_THAT(ann.output("bhist -l -a | grep Project"), HasSubstr("Project <genomes>"));
}

TEST_F(ClientCalls, SnakemakePlugin) {
  const auto bsub = [&](const std::string& run, const std::string& command) {
    return fmt::format(
        "bsub -J 'Snakemake_rule_x:a=1,b=2___({})' -o logs/x.log -e logs/x.log -env all -P p "
        "-q away -W 10 -n 1 -R rusage[mem=250.0] -R span[hosts=1] -cwd {} \"{}\"",
        run, shellWord(ann.path("work")), command);
  };
  const std::string done = ended(bsub("5f0c-11aa", "echo 'a  b' > made && true"), "DONE");
  const std::string failed = ended(bsub("5f0c-11aa", "exit 1"), "EXIT");
  ended(bsub("another-run", "true"), "DONE");
  const std::string slow = running(bsub("5f0c-11aa", "sleep 600"));
  EXPECT_EQ(ann.read("work/made"), "a  b\n");
  EXPECT_EQ(ann.output("bjobs -noheader -o 'jobid stat' -aJ '*5f0c-11aa*'"),
            fmt::format("{} DONE\n{} EXIT\n{} RUN\n", done, failed, slow));
  EXPECT_EQ(ann.output("bjobs -noheader -o 'jobid stat' -aJ '*none-yet*'"), "");
  ann.output("bkill " + slow);
  ann.await(slow, "EXIT west");
}

TEST_F(ClientCalls, SnakemakeProfile) {
  const std::string bsub =
      "bsub -M 1000 -n 1 -R 'select[mem>1000] rusage[mem=1000] span[hosts=1]' -W 5 -o logs/%J.out "
      "-e logs/%J.err -J \"rule.k=v\" -q away -P p " +
      shellWord(ann.path("job"));
  const auto verdict = [&](const std::string& id) {
    return ann.line(fmt::format(
        "tail -n 30 logs/{}.out | grep -B 2 -x 'Resource usage summary:' | head -n 1", id));
  };
  writeJob("#!/bin/sh\necho working >&2\n");
  const std::string done = ended(bsub, "DONE");
  EXPECT_EQ(ann.output("bjobs -o 'stat' -noheader " + done), "DONE\n");
  EXPECT_EQ(ann.fields(done, "memlimit"), "1000 M");
  EXPECT_EQ(verdict(done), "Successfully completed.");
  writeJob("#!/bin/sh\nexit 4\n");
  EXPECT_EQ(verdict(ended(bsub, "EXIT")), "Exited with exit code 4.");
  EXPECT_EQ(ann.output("bjobs -o 'stat' -noheader 999"), "");
  writeJob("#!/bin/sh\nsleep 600\n");
  const std::string slow = running(bsub);
  ann.output("bkill -r " + slow);
  EXPECT_EQ(ann.output("bjobs -o 'stat' -noheader " + slow), "EXIT\n");
}

TEST_F(ClientCalls, PsiJ) {
  writeJob("#!/bin/bash\n#BSUB -nnodes 1\ntrue\n");
  expectRefused(ann.run("bsub job"), "Queue does not accept EXCLUSIVE jobs");
  writeJob("#!/bin/bash\n#BSUB -U none\ntrue\n");
  expectRefused(ann.run("bsub -q normal job"), "Specified reservation does not exist");
  writeJob(fmt::format(R"(#!/bin/bash
#BSUB -J "psij"
#BSUB -cwd "{}"
#BSUB -env none
#BSUB -env GIVEN=yes
#BSUB -n 2
#BSUB -M 1048576KB
#BSUB -W 1:0
#BSUB -q "away"
#BSUB -P "p"
#BSUB -e /dev/null
#BSUB -o /dev/null
set -- $LSB_HOSTS
echo "$LSB_JOBID $# $GIVEN $LEFT_OUT" > seen
)",
                       ann.path("work")));
  const std::string id = ended("chmod -x job && LEFT_OUT=no bsub job", "DONE");
  EXPECT_EQ(ann.read("work/seen"), id + " 2 yes \n");
  const json rows = records(
      R"(bjobs -o "JOBID STAT EXIT_REASON KILL_REASON SUSPEND_REASON" -json -a 999 2>&1 )" + id);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0], (json{{"JOBID", id},
                           {"STAT", "DONE"},
                           {"EXIT_REASON", ""},
                           {"KILL_REASON", ""},
                           {"SUSPEND_REASON", ""}}));
  EXPECT_TRUE(rows[1].contains("ERROR"));
  EXPECT_EQ(ann.output("bjobs -a -noheader -o jobid -u " + ann.name()), id + "\n");
  expectRefused(ann.run("bkill " + id), "already finished");
  expectRefused(ann.run("bkill 999"), "No matching job");
}

TEST_F(ClientCalls, ToilsFallbacks) {
  const std::string bsub =
      R"(bsub -cwd . -J toil_job_1 -R "select[mem>100MB] rusage[mem=100MB]" -M 100MB -n 1 )"
      "-o logs/%J.out -e logs/%J.err ";
  const std::string done = ended(bsub + "true", "DONE");
  const std::string failed = ended(bsub + "'exit 5'", "EXIT");
  const json rows = records(fmt::format(
      R"(bjobs -json -o "jobid user exit_code stat exit_reason pend_reason" {} {})", done, failed));
  EXPECT_EQ(rows.at(0).at("EXIT_CODE"), "");
  EXPECT_EQ(rows.at(1).at("EXIT_CODE"), "5");
  EXPECT_THAT(ann.output("bjobs -l " + done),
              AllOf(HasSubstr("Done successfully"), ContainsRegex("MAX MEM: [^;]+;")));
  EXPECT_THAT(ann.output("bjobs -l " + failed), HasSubstr("Exited with exit code 5."));
  EXPECT_THAT(ann.output("bacct -l " + done), HasSubstr("Completed <done>"));
  EXPECT_THAT(ann.output("bacct -l " + failed), HasSubstr("Completed <exit>"));
}

TEST_F(ClientCalls, Cromwell) {
  writeJob("pwd; sleep 600\n");
  const std::string id =
      running(fmt::format("bsub -J cromwell_1a_hello -cwd {0} -o {0}/stdout -e {0}/stderr "
                          "/usr/bin/env bash {1}",
                          shellWord(ann.path("work")), shellWord(ann.path("job"))));
  ann.awaitOutput("bpeek " + id, HasSubstr(ann.path("work\n")));
  EXPECT_THAT(ann.output("bjobs " + id), HasSubstr(" RUN "));
  ann.output("bkill " + id);
  ann.await(id, "EXIT west");
  EXPECT_THAT(ann.read("work/stdout"), HasSubstr("\n" + ann.path("work\n")));
}

TEST_F(ClientCalls, BatchtoolsFindsNoStrayDigitsInPendingReasons) {
  const std::string bjobs = "LSB_BJOBS_CONSISTENT_EXIT_CODE=Y bjobs -u " + ann.name() + " -w ";
  expectRefused(ann.run(bjobs + "-p"), "No pending job found");
  expectRefused(ann.run(bjobs + "-r"), "No running job found");
  const std::string first = running("bsub -n 2 sleep 600");
  const std::string second = submit("bsub -W 1.5 true");
  ann.awaitReason(second, "slots");
  const std::string ids = R"( 2>&1 | sed -n '2,$s/^[^0-9]*\([0-9]\+\).*/\1/p')";
  EXPECT_EQ(ann.line(bjobs + "-p" + ids), second);
  EXPECT_EQ(ann.line(bjobs + "-r" + ids), first);
}

TEST_F(ClientCalls, Clustermq) {
  writeJob(R"(#BSUB-J cmq7001[1-3]      # name of the job / array jobs
#BSUB-n 1
#BSUB-o logs/cmq-%I.log
#BSUB-M 4096
#BSUB-R rusage[mem=64]
#BSUB-R span[ptile=1]

echo "worker $LSB_JOBINDEX"; touch "work/$LSB_JOBINDEX"; sleep 600
)");
  submit("bsub < job");
  ann.awaitOutput("ls work", "1\n2\n");
  ann.output("bkill -J cmq7001");
  ann.awaitOutput("bjobs -a -noheader -o stat", "EXIT\nEXIT\nEXIT\n");
  EXPECT_THAT(ann.read("logs/cmq-2.log"), HasSubstr("worker 2\n"));
}

TEST_F(ClientCalls, Ert) {
  const std::string bsub =
      "bsub -q away -P p -W 10 -o logs/o -e logs/e -n 1 "
      R"(-R "rusage[mem=1024] select[hname!='a' && hname!='b']" -J poly-0 )" +
      shellWord(ann.path("job"));
  writeJob("#!/usr/bin/env bash\nexit 7\n");
  const std::string failed = ended(bsub, "EXIT");
  writeJob("#!/usr/bin/env bash\nsleep 600\n");
  const std::string slow = running(bsub);
  const std::string held = submit("bsub -H true");
  EXPECT_THAT(ann.run(fmt::format(R"(bjobs -noheader -o "jobid stat exec_host delimiter='^'" )"
                                  "{} {} 999",
                                  slow, held))
                  .out,
              MatchesRegex(slow + R"(\^RUN\^[^^]+@west)" + '\n' + held + R"(\^PSUSP\^-)" + '\n'));
  EXPECT_EQ(ann.output(R"(bjobs "-o exit_code" -noheader )" + failed), "7\n");
  EXPECT_THAT(ann.output("bhist -l -n2 " + failed), HasSubstr("Exited with exit code 7"));
  EXPECT_THAT(ann.output("bhist " + failed),
              AllOf(HasSubstr("in seconds"),
                    ContainsRegex('\n' + failed + " +[^ ]+ +poly-0( +[0-9]+){7}\n")));
  EXPECT_THAT(ann.output("bkill -s SIGTERM " + slow),
              ContainsRegex("Job <" + slow + "> is being (terminated|signaled)"));
  ann.await(slow, "EXIT west");
  expectRefused(ann.run("bkill -s SIGKILL " + slow), "Job has already finished");
}

// After any other words, ERT would submit the job nine more times.
TEST_F(ClientCalls, ErtKnowsWhichRefusalsAreFinal) {
  expectRefused(ann.run("bsub -q nowhere true"), "No such queue");
  expectRefused(ann.run("bsub -n 500 true"), "Too many processors requested");
  expectRefused(ann.run("bsub -R 'select[mem>1] select[mem>2]' true"), "duplicate section");
  expectRefused(ann.run("bsub -R 'rusage[mem=lots]' true"), "Error in rusage section");
}

TEST_F(ClientCalls, Cylc) {
  writeJob(R"(#!/bin/bash -l
#
# DIRECTIVES:
#BSUB -J model.20300101T0000Z.forecast
#BSUB -o logs/job.out
#BSUB -e logs/job.err
#BSUB -W 5
#BSUB -q away
trap 'echo told > work/trapped; exit 1' XCPU TERM INT USR2
touch work/ready
sleep 600 & wait
)");
  const std::string id = running("bsub < job");
  ann.awaitOutput("ls work", "ready\n");
  const std::string alive = fmt::format("bjobs {} 999 | awk 'NR > 1 {{ print $1 }}'", id);
  EXPECT_EQ(ann.line(alive), id);
  ann.output("bkill " + id);
  ann.await(id, "EXIT west");
  EXPECT_EQ(ann.read("work/trapped"), "told\n");
}

}  // namespace
}  // namespace ferry::test
