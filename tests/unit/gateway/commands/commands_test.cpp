// The client and the commands, against a gateway that gives scripted replies on a real socket.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "gateway/commands/doctor/doctor.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "platform/frames.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"
#include "tests/support/temp_dir.h"
#include "tests/unit/gateway/commands/sample_jobs.h"

namespace ferry::test {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;
// Nothing: hang up without a reply.
using Replies = std::vector<std::optional<ReplyBody>>;

class ScriptedGateway {
 public:
  ScriptedGateway(const std::string& folder, Replies replies)
      : listener_(listenUnix(folder, kSocketName)), replies_(std::move(replies)) {
    checked(::fcntl(listener_.get(), F_SETFL, 0), "fcntl");
    thread_ = std::jthread([this] {
      while (const Fd client{::accept(listener_.get(), nullptr, nullptr)}) serve(client.get());
    });
  }
  ScriptedGateway(const ScriptedGateway&) = delete;
  ScriptedGateway& operator=(const ScriptedGateway&) = delete;
  ~ScriptedGateway() { ::shutdown(listener_.get(), SHUT_RDWR); }

  template <class Body>
  Body request(std::size_t index) {
    const std::scoped_lock lock(mutex_);
    return std::get<Body>(requests_.at(index));
  }

 private:
  void serve(int client) {
    while (const auto frame = receiveFrame(client, bounds::kClientFrameBytes)) {
      const std::scoped_lock lock(mutex_);
      const std::size_t index = requests_.size();
      requests_.push_back(decode<Request>(*frame).body);
      if (index >= replies_.size() || !replies_[index]) return;
      sendFrame(client, encode(Reply{*replies_[index]}));
    }
  }

  Fd listener_;
  Replies replies_;
  std::mutex mutex_;
  std::vector<RequestBody> requests_;
  std::jthread thread_;
};

struct Outcome {
  int exitCode = 0;
  std::string out;
  std::string err;

  bool operator==(const Outcome&) const = default;
};

void PrintTo(const Outcome& outcome, std::ostream* stream) {
  *stream << outcome.exitCode << " out: " << outcome.out << " err: " << outcome.err;
}

class Commands : public testing::Test {
 protected:
  Commands() {
    writeFile(dir / "ferry.conf", "Begin Gateway\nCLUSTER = east\nSTATE_DIR = .\nEnd Gateway\n");
    configure("");
    ::setenv("FERRY_ENVDIR", dir.path().c_str(), 1);
    ::setenv("LSB_NTRIES", "0", 1);
  }

  void configure(const std::string& settings) { writeFile(dir / "lsf.conf", settings); }

  void answer(Replies replies) {
    gateway.reset();
    gateway.emplace(dir.path(), std::move(replies));
  }

  Client client(std::uint64_t retries) {
    return Client({dir.path(), retries, Millis(1), [this](const Failure&) { ++waits; }});
  }

  static Outcome run(const Words& words) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int exitCode = runLsfCommand(*findLsfCommand(words.at(0)), std::span(words).subspan(1));
    return {exitCode, testing::internal::GetCapturedStdout(),
            testing::internal::GetCapturedStderr()};
  }

  TempDir dir;
  std::optional<ScriptedGateway> gateway;
  int waits = 0;
};

JobPage page(std::vector<JobView> jobs, std::optional<JobRef> next = {}) {
  return {"east", std::move(jobs), std::move(next)};
}

Submitted submitted() { return {JobId{5}, "normal", true}; }

TEST_F(Commands, ARepeatKeepsItsToken) {
  answer({std::nullopt, Failure{FailureKind::Busy}, Failure{FailureKind::PendingLimit}, submitted(),
          submitted()});
  EXPECT_EQ(client(3).submit({}).id, JobId{5});
  EXPECT_EQ(waits, 3);
  client(0).submit({});
  EXPECT_EQ(gateway->request<Submit>(0).token, gateway->request<Submit>(3).token);
  EXPECT_NE(gateway->request<Submit>(0).token, gateway->request<Submit>(4).token);
}

TEST_F(Commands, RetriesRunOut) {
  EXPECT_THROW(client(2).queues(), GatewayAway);
  EXPECT_EQ(waits, 2);
}

TEST_F(Commands, ARefusalOrAWrongReplyIsNotRepeated) {
  answer({Failure{FailureKind::Refused}, submitted()});
  EXPECT_THROW(client(5).queues(), RequestFailed);
  EXPECT_THROW(client(5).queues(), DecodeError);
  EXPECT_EQ(waits, 0);
}

TEST_F(Commands, TheDoctorBlamesAnEarlierReleaseOnlyIfTheOldestProtocolIsAnswered) {
  const auto diagnosis = [&](Replies replies) {
    answer(std::move(replies));
    testing::internal::CaptureStdout();
    runDoctor(std::nullopt, Format::Text);
    return testing::internal::GetCapturedStdout();
  };
  const Failure refusal{FailureKind::Refused, "No"};
  const ClusterList clusters{.clusters = {{.name = "east"}}};
  EXPECT_THAT(diagnosis({refusal, refusal, clusters}), HasSubstr("of an earlier release"));
  EXPECT_THAT(diagnosis({refusal, refusal, refusal}), HasSubstr("what the refusal names"));
  EXPECT_THAT(diagnosis({refusal, clusters}), HasSubstr("what the refusal names"));
  EXPECT_THAT(diagnosis({Failure{FailureKind::PermissionDenied}}), HasSubstr("as a user whom"));
}

TEST_F(Commands, LongListsOfJobsAreSplit) {
  const std::vector<JobRef> jobs(bounds::kJobsPerRequest + 1, {"", JobId{1}});
  std::vector<ReplyBody> replies(10, Controlled{{100, ControlOutcome::Accepted}});
  replies.insert(replies.end(),
                 {Controlled{{ControlOutcome::NotFound}}, page({}), page({pendingJob(1)})});
  answer({replies.begin(), replies.end()});
  EXPECT_EQ(client(0).control(jobs, Action::Kill, 0).size(), jobs.size());
  int seen = 0;
  client(0).forEachJob({.jobs = jobs}, [&](const JobView&) { ++seen; });
  EXPECT_EQ(seen, 1);
  EXPECT_EQ(gateway->request<ListJobs>(12).jobs.size(), 1U);
}

TEST_F(Commands, EveryOneHasHelpWithAnExample) {
  for (const LsfCommand* command : lsfCommands()) {
    const std::string name(command->name);
    EXPECT_THAT(run({name, "-h"}).out, HasSubstr("Example: " + name));
    EXPECT_EQ(run({name, "--help"}).exitCode, 0);
    EXPECT_EQ(run({name, "-%"}).exitCode, kFailed);
  }
}

TEST_F(Commands, BsubSaysWhatBecameOfTheJob) {
  EXPECT_THAT(run({"bsub", "true"}).err, testing::EndsWith(". Job not submitted.\n"));
  answer({submitted(), Failure{FailureKind::Refused, "q: No such queue"}});
  EXPECT_EQ(run({"bsub", "true"}),
            (Outcome{0, "Job <5> is submitted to default queue <normal>.\n"}));
  EXPECT_EQ(run({"bsub", "true"}), (Outcome{255, "", "q: No such queue. Job not submitted.\n"}));
  EXPECT_THAT(run({"bsub", "true"}).err, HasSubstr("may have been submitted"));
}

TEST_F(Commands, BsubWaitsThroughARestartAndGivesTheJobsCode) {
  JobView killed = pendingJob(5);
  killed.state = JobState::Exited;
  answer({submitted(), std::nullopt, page({endedJob(5, 3)}), submitted(), page({killed})});
  const Outcome outcome = run({"bsub", "-K", "true"});
  EXPECT_EQ(outcome.exitCode, 3);
  EXPECT_EQ(outcome.err, "<<Waiting for dispatch ...>>\n<<Job is finished>>\n");
  EXPECT_EQ(run({"bsub", "-K", "true"}).exitCode, 126);
}

TEST_F(Commands, BsubReadsAScriptFileOrSaysThatItDoesNot) {
  writeFile(dir / "job", "#BSUB -q long\r\necho $1\r\n");
  answer({submitted(), submitted()});
  EXPECT_THAT(run({"bsub", dir / "job"}).err, HasSubstr("#BSUB lines are ignored"));
  EXPECT_EQ(gateway->request<Submit>(0).script, "");
  configure("LSB_BSUB_PARSE_SCRIPT=Y\nLSB_DEFAULTQUEUE=short\n");
  EXPECT_EQ(run({"bsub", dir / "job", "a"}).err, "");
  const auto request = gateway->request<Submit>(1);
  EXPECT_EQ(request.queues, Words{"long"});
  EXPECT_FALSE(request.queuesAreDefault);
  EXPECT_EQ(request.script, "#BSUB -q long\necho $1\n");
  EXPECT_EQ(request.details.command, dir / "job" + " a");
}

TEST_F(Commands, BjobsFollowsPagesAndNeverPrintsPartOfAList) {
  const JobRef next{"", JobId{1}};
  answer({page({pendingJob(1)}, next), page({}, next), page({pendingJob(2)}),
          page({pendingJob(1)}, next)});
  EXPECT_EQ(run({"bjobs", "-o", "jobid"}), (Outcome{0, "JOBID\n1\n2\n"}));
  EXPECT_EQ(gateway->request<ListJobs>(1).after, next);
  const Outcome cutShort = run({"bjobs"});
  EXPECT_EQ(cutShort.out, "");
  EXPECT_EQ(cutShort.exitCode, kFailed);
}

TEST_F(Commands, BjobsHasLsfsExitCodes) {
  answer({page({}), page({}), page({}), page({pendingJob(1)}), page({pendingJob(1)}), page({})});
  EXPECT_EQ(run({"bjobs"}), (Outcome{0, "", "No unfinished job found\n"}));
  EXPECT_EQ(run({"bjobs", "-a"}), (Outcome{0, "", "No job found\n"}));
  EXPECT_EQ(run({"bjobs", "9"}), (Outcome{0, "", "Job <9> is not found\n"}));
  EXPECT_EQ(run({"bjobs", "-noheader", "-o stat", "1", "9"}),
            (Outcome{255, "PEND\n", "Job <9> is not found\n"}));
  const Outcome json = run({"bjobs", "-json", "-o stat", "1", "9"});
  EXPECT_EQ(json, (Outcome{0, json.out, ""}));
  configure("LSB_BJOBS_CONSISTENT_EXIT_CODE=Y\n");
  EXPECT_EQ(run({"bjobs", "-p"}), (Outcome{255, "", "No pending job found\n"}));
}

TEST_F(Commands, BkillAnswersForEachJob) {
  answer({Controlled{{ControlOutcome::Accepted, ControlOutcome::AlreadyFinished}},
          Controlled{{ControlOutcome::Accepted}}});
  EXPECT_EQ(
      run({"bkill", "1@east", "2@west"}),
      (Outcome{255, "Job <1> is being terminated\n", "Job <2@west>: Job has already finished\n"}));
  EXPECT_EQ(run({"bkill", "-s", "SIGKILL", "1"}), (Outcome{0, "Job <1> is being signaled\n"}));
  EXPECT_EQ(gateway->request<ControlJobs>(1).action, Action::Kill);
  EXPECT_EQ(gateway->request<ControlJobs>(1).signal, SIGKILL);
}

TEST_F(Commands, BkillNeverGuessesWidely) {
  EXPECT_EQ(run({"bkill", "1", "x"}).err, "x: Illegal job ID.\n");
  EXPECT_THAT(run({"bkill"}).err, HasSubstr("must be specified"));
  EXPECT_THAT(run({"bkill", "-J", "", "0"}).err, HasSubstr("empty"));
  EXPECT_THAT(run({"bkill", "0", "1"}).err, HasSubstr("cannot be used"));
  const JobPage both = page({pendingJob(1), pendingJob(2)});
  answer({both, Controlled{{ControlOutcome::Accepted}}, both,
          Controlled{{ControlOutcome::Accepted, ControlOutcome::Accepted}}});
  EXPECT_EQ(run({"bkill", "-q", "normal"}).out, "Job <2> is being terminated\n");
  EXPECT_EQ(run({"bkill", "-b", "0"}),
            (Outcome{0, "", "The requested operation is in progress.\n"}));
}

TEST_F(Commands, BkillSendsOneReferenceForAWholeArray) {
  const JobPage array = page({arrayJob(1, {.indexes = {{1, 1'000'000}}, .pending = 1'000'000})});
  const Controlled one{{ControlOutcome::Accepted}};
  answer({array, one, array, array, one});
  EXPECT_EQ(run({"bkill", "0"}), (Outcome{0, "Job <1> is being terminated\n"}));
  EXPECT_TRUE(gateway->request<ListJobs>(0).wholeArrays);
  EXPECT_EQ(run({"bkill", "-J", "sim[1-1000000]"}), (Outcome{0, "Job <1> is being terminated\n"}));
  EXPECT_EQ(gateway->request<ListJobs>(3).jobs, (std::vector<JobRef>{{"", JobId{1}}}));
}

TEST_F(Commands, BjobsAsksForBothKindsOfSuspension) {
  answer({page({})});
  EXPECT_EQ(run({"bjobs", "-s"}).err, "No suspended job found\n");
  EXPECT_EQ(gateway->request<ListJobs>(0).filter.states,
            (std::vector{JobState::Held, JobState::Suspended, JobState::SystemSuspended}));
}

TEST_F(Commands, BkillRemovesWithoutWaiting) {
  answer({Controlled{{ControlOutcome::Accepted}}});
  EXPECT_EQ(run({"bkill", "-r", "1"}), (Outcome{0, "Job <1> is being terminated\n"}));
  EXPECT_EQ(gateway->request<ControlJobs>(0).action, Action::Remove);
  EXPECT_THAT(run({"bkill", "-r", "-s", "INT", "1"}).err, HasSubstr("cannot be used together"));
}

TEST_F(Commands, BrequeueSaysWhyAJobCannotRunAgain) {
  answer({Controlled{
      {ControlOutcome::Accepted, ControlOutcome::ScriptGone, ControlOutcome::NotAtOrigin}}});
  EXPECT_EQ(
      run({"brequeue", "-H", "1", "2", "3@west"}),
      (Outcome{
          255, "Job <1> is being requeued\n",
          "Job <2>: Job's script, environment or dependency is no longer kept; submit it again\n"
          "Job <3@west>: Job can be requeued only at the cluster that it was submitted to\n"}));
  EXPECT_EQ(gateway->request<ControlJobs>(0).action, Action::RequeueHeld);
}

TEST_F(Commands, BrequeueKeepsToTheStatesThatAreAskedFor) {
  JobView received = endedJob(3, 1);
  received.ref.origin = "west";
  const Controlled one{{ControlOutcome::Accepted}};
  answer({page({endedJob(1, 0), endedJob(2, 1)}), one, page({endedJob(2, 1), received}), one,
          page({})});
  EXPECT_EQ(run({"brequeue", "-e", "1", "2"}),
            (Outcome{255, "Job <2> is being requeued\n",
                     "Job <1>: Job is DONE, which the options do not select\n"}));
  EXPECT_EQ(run({"brequeue", "-e", "0"}), (Outcome{0, "Job <2> is being requeued\n"}));
  EXPECT_EQ(gateway->request<ListJobs>(2).filter.states, std::vector{JobState::Exited});
  EXPECT_EQ(gateway->request<ListJobs>(2).reach, ListScope::Recent);
  EXPECT_EQ(run({"brequeue", "0"}), (Outcome{255, "", "No matching job found\n"}));
  EXPECT_EQ(gateway->request<ListJobs>(4).reach, ListScope::Unfinished);
}

TEST_F(Commands, TheLastOfRerunnableAndNotWins) {
  answer({submitted(), submitted(), submitted()});
  run({"bsub", "true"});
  run({"bsub", "-rn", "-r", "true"});
  run({"bsub", "-r", "-rn", "true"});
  EXPECT_EQ(gateway->request<Submit>(0).rerun, Rerun::AsQueueSays);
  EXPECT_EQ(gateway->request<Submit>(1).rerun, Rerun::Yes);
  EXPECT_EQ(gateway->request<Submit>(2).rerun, Rerun::No);
}

TEST_F(Commands, BpeekFollowsToTheLastByteAcrossALostLink) {
  answer({Peeked{"a"}, Peeked{}, Failure{FailureKind::Unreachable}, Peeked{"b\n", true},
          Peeked{"", true}, Peeked{"oops\n", true}, Peeked{"", true}});
  EXPECT_EQ(run({"bpeek", "-f", "1"}),
            (Outcome{0, "<< output from stdout >>\nab\n\n<< output from stderr >>\noops\n"}));
  EXPECT_EQ(gateway->request<Peek>(4).offset, 3U);
}

TEST_F(Commands, ReconfigFailsIfTheGatewayKeepsItsConfiguration) {
  answer({Reconfigured{false, {"lsb.queues:3: error: bad"}}});
  const Outcome outcome = run({"badmin", "reconfig"});
  EXPECT_EQ(outcome.exitCode, kFailed);
  EXPECT_THAT(outcome.err, HasSubstr("lsb.queues:3: error: bad\n"));
}

TEST_F(Commands, BhostsKeepsTheCauseOfAnOutageOffStandardOutput) {
  const HostList list{{{"east"}, {"west", "no link", {{.hosts = 1, .slots = 4, .names = "n1"}}}}};
  answer({list, list, list});
  const Outcome outcome = run({"bhosts"});
  EXPECT_EQ(outcome.exitCode, 0);
  EXPECT_THAT(
      outcome.out,
      testing::EndsWith(
          "n1@west            unavail         -      4      -      -      0      0      0\n"));
  EXPECT_EQ(outcome.err, "Cluster <west> is unavailable: no link\n");
  EXPECT_EQ(run({"lshosts", "east"}), (Outcome{0, "", "No matching host found\n"}));
  EXPECT_EQ(run({"lshosts", "n2"}),
            (Outcome{kFailed, "", "n2: Bad host name, host group name or cluster name.\n"}));
  EXPECT_THAT(run({"bhosts", "-aff"}).err, HasSubstr("-aff: Option is not supported"));
}

TEST_F(Commands, BjobsFiltersByHostAndApplicationAndUsesTheSitesUnit) {
  JobView profiled = pendingJob(2);
  profiled.spec.jobClass = std::make_shared<JobClass>(JobClass{
      .application = "fluent", .requirement = {.usage = {{"mem", 512 * kThousand, Per::Job}}}});
  const JobPage jobs = page({forwardedJob(1), profiled});
  // The hosts are asked for since a name may be a group's, and again because no job runs on n9.
  const HostList hosts{{{"east", "", {{.hosts = 1, .slots = 4, .names = "n9"}}}}};
  answer({hosts, jobs, hosts, jobs});
  configure("LSF_UNIT_FOR_LIMITS=gb\n");
  EXPECT_EQ(run({"bjobs", "-noheader", "-o", "id", "-m", "n9 n1"}).out, "1\n");
  EXPECT_EQ(run({"bjobs", "-noheader", "-o", "id cresreq", "-app", "fluent"}).out,
            "2 rusage[mem=0.50/job]\n");
  EXPECT_THAT(run({"bjobs", "-m", ""}).err, HasSubstr("-m: Option's argument is empty"));
}

}  // namespace
}  // namespace ferry::test
