// The installed interface of the client library, through a gateway's socket and from a login node.
#include <cstdlib>
#include <filesystem>
#include <future>

#include "gateway/client/include/ferry/client.h"
#include "tests/system/support/login_federation.h"

namespace ferry::test {
namespace {

using client::State;
using Kind = client::Error::Kind;
using testing::ElementsAre;
using testing::Field;

std::optional<Kind> failureOf(const std::function<void()>& call) {
  try {
    call();
  } catch (const client::Error& error) {
    return error.kind();
  }
  return std::nullopt;
}

class Library : public LoginFederation, public testing::WithParamInterface<std::string> {
 protected:
  Library() {
    for (const Cluster* cluster : {&east, &west}) cluster->append("lsf.conf", "LSF_ROOT_USER=Y\n");
    std::filesystem::current_path(machine.dir().path());
    ::setenv("PATH", (machine.binDir() + ":" + path_).c_str(), 1);
  }

  void TearDown() override {
    ::setenv("PATH", path_.c_str(), 1);
    std::filesystem::current_path(folder_);
    LoginFederation::TearDown();
  }

  [[nodiscard]] std::string envDir() const { return machine.dir() / GetParam(); }
  [[nodiscard]] client::Gateway connect(std::uint64_t retries = 60) const {
    return client::Gateway({.envDir = envDir(), .retries = retries});
  }

 private:
  std::string path_ = ::secure_getenv("PATH");
  std::string folder_ = std::filesystem::current_path();
};

INSTANTIATE_TEST_SUITE_P(From, Library, testing::Values("east", "login"),
                         [](const auto& place) { return place.param; });

TEST_P(Library, FollowsAForwardedJobThroughItsStates) {
  start();
  client::Gateway gateway = connect();
  client::Job job = gateway.job(gateway.submit(
      {.options = {"-q", "away"}, .script = "#BSUB -J sleeper -H -q normal\r\nsleep 600\r\n"}));
  EXPECT_EQ(job.name, "sleeper");
  ASSERT_EQ(job.state, State::Held);
  const auto change = [&](client::Action action) {
    auto waiter = std::async(std::launch::async, [&] { return connect().awaitChange(job); });
    EXPECT_THAT(gateway.control({job.id}, action), ElementsAre(client::Outcome::Accepted));
    job = waiter.get();
  };
  change(client::Action::Resume);
  if (job.state == State::Pending) job = gateway.awaitChange(job);
  ASSERT_EQ(job.state, State::Running);
  EXPECT_EQ(job.forwardedTo, "west");
  EXPECT_TRUE(job.started && !job.ended);
  change(client::Action::Stop);
  EXPECT_EQ(client::stateName(job.state), "USUSP");
  change(client::Action::Resume);
  EXPECT_EQ(job.state, State::Running);

  EXPECT_THAT(gateway.signal({job.id, "99"}, SIGUSR1),
              ElementsAre(client::Outcome::Accepted, client::Outcome::NotFound));
  job = gateway.awaitEnd(job.id);
  EXPECT_EQ(job.exitCode, 128 + SIGUSR1);
  EXPECT_EQ(gateway.awaitChange(job).state, State::Exited);
  EXPECT_THAT(gateway.jobs(), testing::IsEmpty());
  EXPECT_THAT(gateway.jobs({.name = "sl*", .withEnded = true}),
              ElementsAre(Field(&client::Job::id, job.id)));
}

TEST_P(Library, WaitsForAnArrayAndForConditions) {
  start();
  client::Gateway gateway = connect();
  const std::string id =
      gateway.submit({.options = {"-J", "a[1-2]"}, .command = "exit $((LSB_JOBINDEX - 1))"});
  EXPECT_TRUE(gateway.awaitCondition("done(" + id + "[1])"));
  EXPECT_FALSE(gateway.awaitCondition("done(" + id + "[2])"));
  EXPECT_EQ(gateway.awaitEnd(id).state, State::Exited);
  EXPECT_THAT(gateway.jobs({.ids = {id}}), ElementsAre(Field(&client::Job::id, id + "[1]"),
                                                       Field(&client::Job::id, id + "[2]")));
  EXPECT_EQ(gateway.job(id + "[2]").exitCode, 1);
}

TEST_P(Library, RunsTheSitesHooks) {
  start();
  writeFile(envDir() + "/lsf.conf", "LSF_SERVERDIR=hooks\n");
  writeFile(envDir() + "/hooks/esub", "echo LSB_SUB_JOB_NAME=hooked >$LSB_SUB_MODIFY_FILE\n");
  std::filesystem::permissions(envDir() + "/hooks/esub", std::filesystem::perms::owner_all);
  client::Gateway gateway = connect();
  EXPECT_EQ(gateway.job(gateway.submit({.command = "true"})).name, "hooked");
}

TEST_P(Library, SubmitsManyJobsInOrderAndSaysWhichFailed) {
  start();
  std::vector<client::Submission> jobs;
  for (int i = 0; i < 600; ++i)
    jobs.push_back(
        {.options = {"-H", "-J", "j" + std::to_string(i)}, .command = "echo \"<$MARK>\""});
  jobs[3].options = {"-nonsense"};
  jobs[300].options = {"-q", "none"};
  jobs[400].options.insert(jobs[400].options.end(), {"-env", "MARK=own"});
  ::setenv("MARK", "shared", 1);
  client::Gateway gateway = connect();
  const std::vector<client::Receipt> receipts = gateway.submitAll(jobs);
  ::unsetenv("MARK");

  ASSERT_EQ(receipts.size(), jobs.size());
  EXPECT_EQ(receipts[3].error.value().kind(), Kind::BadInput);
  EXPECT_EQ(receipts[300].error.value().kind(), Kind::Refused);
  EXPECT_THAT(receipts[300].error->what(), HasSubstr("No such queue"));
  std::vector<std::string> expected;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (i != 3 && i != 300) expected.push_back(receipts[i].id + " j" + std::to_string(i));
  }
  east.stop(SIGKILL);
  east.start();
  std::vector<std::string> listed;
  for (const client::Job& job : gateway.jobs()) listed.push_back(job.id + " " + job.name);
  EXPECT_EQ(listed, expected);
  for (const auto& [job, mark] :
       {std::pair(399U, "<shared>"), {400U, "<own>"}, {599U, "<shared>"}}) {
    gateway.control({receipts[job].id}, client::Action::Resume);
    gateway.awaitEnd(receipts[job].id);
    EXPECT_THAT(east.output("bpeek " + receipts[job].id), HasSubstr(mark));
  }
}

TEST_P(Library, StopsSubmittingOnceItsRetriesAtAPendingLimitRunOut) {
  east.write("lsb.params", section("Parameters", {"MAX_PEND_JOBS = 2"}));
  start();
  const auto receipts = connect(0).submitAll(std::vector<client::Submission>(5, {{"-H"}, "true"}));
  std::vector<std::optional<Kind>> kinds;
  for (const client::Receipt& receipt : receipts)
    kinds.push_back(receipt.error ? std::optional(receipt.error->kind()) : std::nullopt);
  EXPECT_THAT(kinds,
              ElementsAre(std::nullopt, std::nullopt, Kind::Refused, Kind::Away, Kind::Away));
}

TEST_P(Library, TellsOfEachOfManyJobsThatTheGatewayWasAway) {
  const auto receipts =
      connect(0).submitAll(std::vector<client::Submission>(300, {.command = "true"}));
  ASSERT_EQ(receipts.size(), 300U);
  for (const client::Receipt& receipt : receipts) {
    EXPECT_EQ(receipt.id, "");
    EXPECT_EQ(receipt.error.value().kind(), Kind::Away);
  }
}

// This process has the variables of east's job 1, as if it ran inside that at west.
class LibraryInsideAJob : public Federation {
 public:
  LibraryInsideAJob() {
    west.append("lsf.conf", "LSF_ROOT_USER=Y\n");
    ::setenv("FERRY_ENVDIR", west.envDir().c_str(), 1);
    ::setenv("FERRY_JOB", "1@east", 1);
  }
  ~LibraryInsideAJob() override {
    ::unsetenv("FERRY_ENVDIR");
    ::unsetenv("FERRY_JOB");
  }
};

TEST_F(LibraryInsideAJob, ItsIdInAConditionMeansThatJob) {
  start();
  ann.submit("bsub -q away 'exit 3'");
  ann.await("1", "EXIT west");
  client::Gateway gateway;
  EXPECT_EQ(gateway.submit({{"-H", "-w", "done(1)", "-ti"}, "true"}), "2");
  EXPECT_THAT(gateway.awaitEnd("2").endReason, HasSubstr("TERM_ORPHAN_SYSTEM"));
  EXPECT_TRUE(gateway.awaitCondition("exit(1, 3)"));
}

TEST_P(Library, SaysWhatKindOfFailureItIs) {
  client::Gateway gateway = connect(0);
  EXPECT_EQ(failureOf([&] { gateway.submit({.command = "true"}); }), Kind::Away);
  EXPECT_EQ(failureOf([] { client::Gateway({.envDir = "nowhere"}); }), Kind::Other);
  start();
  for (const char* word : {"-nonsense", "operand", "-K", "-h"}) {
    EXPECT_EQ(failureOf([&] { gateway.submit({{word}, "true"}); }), Kind::BadInput) << word;
  }
  EXPECT_EQ(failureOf([&] { gateway.submit({}); }), Kind::BadInput);
  EXPECT_EQ(failureOf([&] { gateway.job("x"); }), Kind::BadInput);
  EXPECT_EQ(failureOf([&] { gateway.submit({{"-q", "none"}, "true"}); }), Kind::Refused);
  EXPECT_EQ(failureOf([&] { gateway.job("1"); }), Kind::NotFound);
  EXPECT_EQ(failureOf([&] { gateway.awaitEnd("1"); }), Kind::NotFound);
}

}  // namespace
}  // namespace ferry::test
