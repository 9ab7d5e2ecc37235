// The setup commands, and the lookups of users and groups.
#include "gateway/commands/admin/setup.h"

#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster_adapter/registry/backends.h"
#include "gateway/config/name_service.h"
#include "gateway/config/program_output.h"
#include "tests/unit/gateway/config/folder.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

auto failsWith(const std::string& part) {
  return testing::ThrowsMessage<std::runtime_error>(HasSubstr(part));
}

std::string shell(const std::string& script, Millis timeout = Seconds(60)) {
  return conf::programOutput({"/bin/sh", "-c", script}, timeout, 100'000);
}

class SetupCommands : public testing::Test {
 protected:
  void TearDown() override { ::unsetenv("FERRY_ENVDIR"); }

  // What the command prints, with `name` as its configuration folder.
  std::string run(const std::string& name, const std::function<int()>& command,
                  int exitCode = 0) const {
    ::setenv("FERRY_ENVDIR", (dir / name).c_str(), 1);
    testing::internal::CaptureStdout();
    const int code = command();
    std::string output = testing::internal::GetCapturedStdout();
    EXPECT_EQ(code, exitCode) << output;
    return output;
  }

  void init(const std::string& name, const std::string& cluster,
            const std::string& listen = "") const {
    run(name, [&] { return runInit(dir / name, cluster, listen, "", 3); });
  }

  [[nodiscard]] mode_t modeOf(const std::string& name) const {
    return static_cast<mode_t>(fs::status(dir / name).permissions());
  }

  TempDir dir;
};

TEST_F(SetupCommands, InitMakesAFolderWithNoProblems) {
  init("east", "east", "127.0.0.1:7811");
  const LoadedConfig loaded = checkConfig(dir / "east");
  ASSERT_NE(loaded.config, nullptr);
  EXPECT_TRUE(loaded.problems.empty());
  EXPECT_EQ(loaded.config->slots, 3);
  EXPECT_EQ(loaded.config->listen, "127.0.0.1:7811");
  EXPECT_THAT(loaded.config->defaultQueues, ElementsAre("normal"));
  EXPECT_EQ(readFile(dir / "east/lsf.conf"), "LSF_UNIT_FOR_LIMITS=MB\nLSB_BSUB_PARSE_SCRIPT=Y\n");
}

TEST_F(SetupCommands, InitSetsModesWhateverTheUmask) {
  const mode_t before = ::umask(077);
  init("sites/east", "east");
  ::umask(before);
  for (const char* folder : {"sites", "sites/east"}) EXPECT_EQ(modeOf(folder), 0755);
  for (const std::string file : {"ferry.conf", "ferry.pub", "lsf.conf", "lsb.queues"})
    EXPECT_EQ(modeOf("sites/east/" + file), 0644);
  EXPECT_EQ(modeOf("sites/east/ferry.key"), 0600);
}

TEST_F(SetupCommands, InitNeverOverwrites) {
  init("east", "east");
  const std::string key = readFile(dir / "east/ferry.key");
  fs::remove(dir / "east/ferry.conf");
  EXPECT_THAT([&] { runInit(dir / "east", "west", "", "", {}); }, failsWith("never overwrites"));
  EXPECT_EQ(readFile(dir / "east/ferry.key"), key);
  EXPECT_FALSE(fs::exists(dir / "east/ferry.conf"));
}

TEST_F(SetupCommands, InitKeepsASitesLsfFilesInForce) {
  writeFile(dir / "site/lsf.conf", "LSF_UNIT_FOR_LIMITS=GB\n");
  writeFile(dir / "site/lsbatch/east/configdir/lsb.queues", queue(""));
  init("site", "east");
  EXPECT_EQ(readFile(dir / "site/lsf.conf"), "LSF_UNIT_FOR_LIMITS=GB\n");
  EXPECT_THAT(checkConfig(dir / "site").config->defaultQueues, ElementsAre("q"));
}

TEST_F(SetupCommands, InitWritesTheAdapterThatWasAskedFor) {
  for (const auto& [name, kind] : {std::pair{"Slurm", "slurm"}, {"lsf", "lsf"}}) {
    ASSERT_EQ(runInit(dir / name, "e", "", name, {}), 0);
    const LoadedConfig loaded = loadConfig(dir / name, KeyUse::WithSecret);
    ASSERT_TRUE(loaded.problems.empty());
    EXPECT_EQ(loaded.config->adapter, *findBackend(kind));
  }
}

TEST_F(SetupCommands, InitLeavesNothingOnBadInput) {
  const std::string folder = dir / "a/b";
  EXPECT_THAT([&] { runInit(folder, "e\nSLOTS = 1", "", "", {}); }, failsWith("--cluster"));
  EXPECT_THAT([&] { runInit(folder, "all", "", "", {}); }, failsWith("reserved"));
  EXPECT_THAT([&] { runInit(folder, "e", "7811", "", {}); }, failsWith("--listen"));
  EXPECT_THAT([&] { runInit(folder, "e", "", "pbs", {}); }, failsWith("--adapter"));
  EXPECT_THAT([&] { runInit(folder, "e", "", "slurm", 4); }, failsWith("for the local adapter"));
  EXPECT_THAT([&] { runInit(folder, "e", "", "", 4'000'000'000); }, failsWith("--slots"));
  EXPECT_THAT([&] { runInit(folder + "/" + std::string(300, 'x'), "e", "", "", {}); },
              failsWith("too long"));
  EXPECT_TRUE(fs::is_empty(dir.path()));
}

TEST_F(SetupCommands, ACardJoinsAFileWithNoFinalNewline) {
  init("east", "east");
  init("west", "west", "127.0.0.1:7812");
  std::string text = readFile(dir / "east/ferry.conf");
  text.pop_back();
  writeFile(dir / "east/ferry.conf", text + run("west", runCard));
  const LoadedConfig east = checkConfig(dir / "east");
  ASSERT_NE(east.config, nullptr);
  EXPECT_TRUE(east.problems.empty());
  EXPECT_EQ(east.config->peers.at("west").address, "127.0.0.1:7812");
  EXPECT_EQ(east.config->peers.at("west").key, checkConfig(dir / "west").config->publicKey);
  EXPECT_THAT(run("east", runCard), Not(HasSubstr("ADDRESS")));
  EXPECT_EQ(run("none", runCard, 1), "");
}

TEST_F(SetupCommands, ACardNamesTheHostForAWildcard) {
  std::string host = shell("uname -n");
  host.pop_back();
  for (const std::string listen : {"*:7811", "0.0.0.0:7811", "[::]:7811"}) {
    init(listen, "east", listen);
    EXPECT_THAT(run(listen, runCard), HasSubstr("ADDRESS   = " + host + ":7811\n"));
  }
}

TEST_F(SetupCommands, CheckFailsOnlyForErrors) {
  init("east", "east");
  writeFile(dir / "east/lsb.queues", queue("USERS = no-such-account"));
  EXPECT_EQ(run("east", [] { return runCheck(Format::Text); }),
            dir / "east/lsb.queues:3: warning: <no-such-account> is neither "
                  "a user nor a group that this host knows\n" +
                "The configuration in " + dir / "east is usable, with 1 warning.\n");
  writeFile(dir / "east/lsb.queues", queue("USER = a\nNICE = 1\nQJOB_LIMIT = b"));
  EXPECT_THAT(run(
                  "east", [] { return runCheck(Format::Text); }, 1),
              EndsWith("cannot be used: 2 errors and 1 warning.\n"));
}

TEST_F(SetupCommands, AnotherUserCanCheckWithoutTheSecretKey) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root, to become another user";
  init("east", "east");
  constexpr uid_t kNobody = 65534;
  const pid_t child = ::fork();
  if (child == 0) ::_exit(::setuid(kNobody) == 0 && checkConfig(dir / "east").config ? 0 : 1);
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(SetupCommands, EnvIsSafeToEvaluateForAnyPath) {
  const std::string name = "it's \"$(echo x)\" `y`;\n*\\ #";
  init(name, "east");
  writeFile(dir / "env", run(name, [&] { return runEnv(dir / name, Format::Text); }));
  EXPECT_EQ(shell("PATH=/usr/bin:/bin; eval \"$(cat '" + dir / "env" +
                  "')\"; printenv FERRY_ENVDIR LSF_ENVDIR PATH"),
            dir / name + "\n" + dir / name + "\n" + commandsDir() + ":/usr/bin:/bin\n");
  EXPECT_THAT([&] { runEnv(dir / "none", Format::Text); }, failsWith("no ferry.conf"));
}

class Lookups : public Folder {
 protected:
  GroupLookups withEgroup(const std::string& script) const {
    write("lsf.conf", "LSF_SERVERDIR=etc\n");
    write("lsb.users", section("UserGroup", "GROUP_NAME GROUP_MEMBER\nlab (!)"));
    write("etc/egroup", "#!/bin/sh\n" + script);
    ::chmod((dir / "etc/egroup").c_str(), 0755);
    return lookUpGroups(load());
  }
};

TEST_F(Lookups, AnUnknownHolderOfSharesOrPriorityIsNamedWithItsFile) {
  write("lsb.queues", queue("FAIRSHARE = USER_SHARES[[no-such-1, 1]]"));
  write("lsb.users", section("User", "USER_NAME PRIORITY\nno-such-2 5"));
  const std::vector<Problem> found = lookUpGroups(load()).problems;
  ASSERT_EQ(found.size(), 2U);
  EXPECT_THAT(toString(found[0]), HasSubstr("lsb.queues:1: warning: <no-such-1>"));
  EXPECT_THAT(toString(found[1]), HasSubstr("lsb.users: warning: <no-such-2>"));
}

TEST_F(Lookups, AnAccountIsFoundByNameAndByUid) {
  const std::optional<Account> root = lookUpAccount("root");
  ASSERT_TRUE(root);
  EXPECT_EQ(root, lookUpAccount(Uid{0}));
  EXPECT_THAT(root->groups, testing::Contains(root->gid));
  EXPECT_FALSE(lookUpAccount("no-such-account"));
  EXPECT_FALSE(lookUpAccount(std::string("root\0x", 6)));
}

TEST_F(Lookups, AUserHidesAGroupUnlessASlashFollows) {
  write("lsb.queues", queue("USERS = root tty no-such-name no-such-group/"));
  const GroupLookups found = lookUpGroups(load());
  EXPECT_THAT(found.users, ElementsAre("root"));
  ASSERT_EQ(found.groups.size(), 1);
  EXPECT_EQ(found.groups[0].gid.value, ::getgrnam("tty")->gr_gid);
  EXPECT_THAT(found.missing, ElementsAre("no-such-group/", "no-such-name"));
  EXPECT_THAT(texts(found.problems), ElementsAre(StartsWith("lsb.queues:3: warning"),
                                                 StartsWith("lsb.queues:3: warning")));

  write("lsb.queues", queue("USERS = root/"));
  EXPECT_EQ(lookUpGroups(load()).groups.at(0).name, "root");
}

TEST_F(Lookups, EgroupListsTheMembers) {
  const GroupLookups found =
      withEgroup(R"(test "$1" = -u && printf 'zoe %s\r\nann\tzoe' "$2-lead")");
  ASSERT_EQ(found.groups.size(), 1);
  EXPECT_TRUE(found.groups[0].external);
  EXPECT_THAT(found.groups[0].members, ElementsAre("ann", "lab-lead", "zoe"));
}

TEST_F(Lookups, AFailedEgroupGivesNoMembership) {
  for (const auto& [script, cause] :
       std::map<std::string, std::string>{{"echo ann; exit 3", "exited with 3"},
                                          {"echo ann; kill -TERM $$", "was ended by signal 15"},
                                          {"echo ann,zoe", "is not a name"}}) {
    const GroupLookups found = withEgroup(script);
    EXPECT_TRUE(found.groups.empty());
    EXPECT_THAT(found.missing, IsEmpty());
    EXPECT_THAT(texts(found.problems),
                ElementsAre(testing::AllOf(StartsWith("lsb.users:3: warning: <lab> cannot"),
                                           HasSubstr(cause))));
  }
  write("lsf.conf", "");
  EXPECT_THAT(texts(lookUpGroups(load()).problems), ElementsAre(HasSubstr("no LSF_SERVERDIR")));
}

TEST(ProgramOutput, IsBoundedInTimeAndSize) {
  EXPECT_THAT([] { shell("sleep 600", Millis(50)); }, failsWith("did not finish"));
  EXPECT_THAT([] { shell("exec >&-; sleep 600", Millis(50)); }, failsWith("did not finish"));
  EXPECT_THAT([] { shell("yes"); }, failsWith("printed more than"));
  EXPECT_THAT([] { conf::programOutput({"/no/such/program"}, Seconds(1), 1); },
              failsWith("No such file"));
}

}  // namespace
}  // namespace ferry::test
