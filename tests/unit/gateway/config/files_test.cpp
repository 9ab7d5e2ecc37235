// What each configuration file means, and what is wrong in one.
#include "schema/bounds.h"
#include "tests/unit/gateway/config/folder.h"

namespace ferry::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::ThrowsMessage;

// A line that is wrong, and how its error starts.
using Faults = std::vector<std::pair<std::string, std::string>>;

using FerryConf = Folder;

TEST_F(FerryConf, AloneGivesAWorkingCluster) {
  const Config config = load();
  EXPECT_EQ(config.stateDir, dir / "state");
  EXPECT_EQ(config.spoolDir, dir / "spool");
  EXPECT_GE(config.slots, 1);
  EXPECT_THAT(config.defaultQueues, ElementsAre("default"));
  EXPECT_NE(config.findQueue("default"), nullptr);
  EXPECT_TRUE(config.peers.at("west").users.all);
  EXPECT_THAT(config.siteEnvironment, Contains("FERRY_ENVDIR=" + dir.path()));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(FerryConf, SetsEachKey) {
  write("ferry.conf",
        gateway("STATE_DIR = ./db/\nSPOOL_DIR = /s\nRUNNER = bin/run\nSLOTS = 0\nFEATURES = a "
                "b\nADMINS = ops/\n"
                "MIN_UID = 500\nUNKNOWN_AFTER = 3\nHISTORY_DAYS = 2\nKEEP_FILES_DAYS = 1") +
            peer("west", 'A', "ADDRESS = [::1]:7812\nUSERS = u"));
  const Config config = load();
  EXPECT_EQ((Strings{config.stateDir, config.spoolDir, config.runner}),
            (Strings{dir / "db", "/s", dir / "bin/run"}));
  EXPECT_EQ(config.slots, 0);
  EXPECT_THAT(config.features, ElementsAre("a", "b"));
  EXPECT_THAT(config.systemNames, ElementsAre("ops/", "u"));
  EXPECT_EQ(config.minUid, Uid{500});
  EXPECT_EQ(config.unknownAfter, Seconds(3));
  EXPECT_EQ(config.historyPeriod, std::chrono::days(2));
  EXPECT_EQ(config.keepFilesPeriod, std::chrono::days(1));
  EXPECT_EQ(config.peers.at("west").address, "[::1]:7812");
  EXPECT_EQ(config.peers.at("west").key.back(), 0xaa);
}

TEST_F(Folder, TheHistoryMayBeKeptForMinutes) {
  write("ferry.conf", gateway("HISTORY_DAYS = 90 M"));
  EXPECT_EQ(load().historyPeriod, std::chrono::minutes(90));
  for (const std::string bad : {"0m", "m", "0", "1h"}) {
    write("ferry.conf", gateway("HISTORY_DAYS = " + bad));
    EXPECT_THAT(problems(), ElementsAre(testing::HasSubstr("error: HISTORY_DAYS"))) << bad;
  }
}

TEST_F(Folder, SettingsForOutagesHaveDefaultsAndKeys) {
  const auto settings = [&] {
    const Config config = load();
    return std::tuple(config.minFreeBytes, config.launchRetries, config.turnLength);
  };
  EXPECT_EQ(settings(), std::tuple(256ULL << 20U, 5U, Seconds(60)));
  write("ferry.conf", gateway("MIN_FREE_MB = 8192"));
  write("lsf.conf", "LSB_MC_INITFAIL_RETRY=0\n");
  write("lsb.params", section("Parameters", "MBD_SLEEP_TIME = 10"));
  EXPECT_EQ(settings(), std::tuple(8ULL << 30U, 0U, Seconds(10)));
  expectProblem("lsf.conf", "LSB_MC_INITFAIL_RETRY=-1\n", ":1: error: LSB_MC_INITFAIL_RETRY: <-1>");
  write("lsf.conf", "");
  expectProblem("lsb.params", section("Parameters", "MBD_SLEEP_TIME = 0"),
                ":2: error: MBD_SLEEP_TIME: <0>");
}

TEST_F(FerryConf, RefusesABadGateway) {
  for (const auto& [line, start] :
       Faults{{"BACKEND_TIMEOUT = 0", "BACKEND_TIMEOUT: <0> is not"},
              {"BACKEND_POLL = 1m", "BACKEND_POLL: <1m> is not"},
              {"ADAPTER = pbs", "ADAPTER: <pbs> is not an adapter; use local, slurm"},
              {"SLOTS = -1", "SLOTS: <-1> is not a whole number"},
              {"MIN_UID = 1,000", "MIN_UID: <1,000> is not"},
              {"MIN_FREE_MB = 1G", "MIN_FREE_MB: <1G> is not"},
              {"MIN_UID =", "MIN_UID: <> is not"},
              {"ADMIN = ops", "<ADMIN> is not a key of a Gateway section; did you mean ADMINS?"},
              {"SLOTS 4", "<SLOTS 4> is not of the form"}}) {
    expectProblem("ferry.conf", gateway(line), ":4: error: " + start);
  }
  for (const std::string address :
       {"7811", "host", ":7811", "h:0", "h:65536", "::1:7811", "tcp://h:1", "127.0.0.256:1"}) {
    expectProblem("ferry.conf", section("Gateway", "CLUSTER = e\nLISTEN = " + address),
                  ":3: error: LISTEN: <" + address + ">");
  }
  expectProblem("ferry.conf", "# empty\n", ": error: there is no Gateway section");
  expectProblem("ferry.conf", section("Gateway", "SLOTS = 1"),
                ":1: error: this Gateway has no CLUSTER");
  expectProblem("ferry.conf", section("Gateway", "CLUSTER = ../e"),
                ":2: error: CLUSTER: <../e> is not a cluster name");
  expectProblem("ferry.conf", gateway("") + gateway(""), ":6: error: there is already a Gateway");
  expectProblem("ferry.conf", gateway("SPOOL_DIR = state"), ":1: error: STATE_DIR and SPOOL_DIR");
  expectProblem("ferry.conf", section("Server", "ADDRESS = h:1"),
                ": error: there is no Gateway section; a Server section only");
  expectProblem("ferry.conf", gateway("HTTP = 7880"), ":4: warning: HTTP: ");
  expectProblem("ferry.conf", gateway("LOG_FORMAT = xml"),
                ":4: error: LOG_FORMAT: <xml> is neither");
}

TEST_F(FerryConf, EachPeerHasANameAndAKeyOfItsOwn) {
  const auto problem = [&](const std::string& peers, const std::string& start) {
    expectProblem("ferry.conf", gateway("") + peers, start);
  };
  problem(peer("east", '1'), ":7: error: CLUSTER: <east> is this gateway");
  problem(peer("w", 'g'), ":8: error: KEY: a key is 64 hex digits");
  problem(section("Peer", "CLUSTER = w"), ":6: error: this Peer has no KEY");
  problem(section("Peer", "CLUSTER = w\nKEY = " + readFile(dir / "ferry.pub")),
          ":8: error: KEY: this is the gateway's own key");
  problem(peer("w", '1') + peer("n", '1'), ":13: error: KEY: peer <w> at");
  problem(peer("w", '1') + peer("w", '2'), ":11: error: peer <w> is already defined");
  problem(peer("w", '1') + peer("w", '1'), ":11: warning: peer <w> is already defined");
  problem(peer("w", '1', "ADDRESS = 0.0.0.0:1"),
          ":9: error: ADDRESS: <0.0.0.0:1> cannot be dialled");
  problem(peer("w", '1', "USER = a"), ":9: error: <USER> is not a key");
  problem(peer("w", '1', "USERS ="), ":9: error: USERS: the list is empty");
  expectProblem("ferry.conf", section("Gateway", "CLUSTER = e") + peer("w", '1'),
                ":4: warning: peer <w> has no ADDRESS");
}

TEST_F(FerryConf, TheSecretKeyIsPrivateAndMatchesThePublicOne) {
  ::chmod((dir / "ferry.key").c_str(), 0640);
  EXPECT_THAT(problems(),
              ElementsAre(StartsWith("ferry.key: error: cannot use the key: its mode 0640")));
  ::chmod((dir / "ferry.key").c_str(), 0600);
  expectProblem("ferry.key", std::string(64, '7'),
                ": error: cannot use the key: it does not match ferry.pub");
  std::filesystem::remove(dir / "ferry.key");
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("No such file")));
  EXPECT_NE(loadConfig(dir.path(), KeyUse::PublicOnly).config, nullptr);
}

using Queues = Folder;

TEST_F(Queues, TargetsKeepTheirOrderAndPreference) {
  write("lsb.queues", queue("SNDJOBS_TO = a@west+3 north b@north+ a@allclusters+1\nHOSTS = none"));
  EXPECT_THAT(targetsOf(load().queues.at(0)),
              ElementsAre("a@west+3", "q@north+0", "b@north+1", "a@north+1"));
  EXPECT_TRUE(load().queues.at(0).remoteOnly);
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Queues, BacklogsAreUnsetUnlessWritten) {
  write("lsb.queues",
        queue("IMPT_JOBBKLG = infinit\nIMPT_SLOTBKLG = 9") + section("Queue", "QUEUE_NAME = r"));
  const Config config = load();
  EXPECT_EQ(config.queues.at(0).jobBacklog, kUnlimited);
  EXPECT_EQ(config.queues.at(0).taskBacklog, 9);
  EXPECT_FALSE(config.queues.at(1).jobBacklog);
  EXPECT_FALSE(config.queues.at(1).receiveFrom.all);
}

TEST_F(Queues, RecallAndRerunHaveDefaultsAndKeys) {
  write("lsb.queues",
        queue("MAX_RSCHED_TIME = 3\nRERUNNABLE = yes") +
            section("Queue", "QUEUE_NAME = r\nMAX_RSCHED_TIME = infinit\nRERUNNABLE = NO") +
            section("Queue", "QUEUE_NAME = s"));
  const Config config = load();
  EXPECT_EQ(config.findQueue("q")->rescheduleTurns, 3);
  EXPECT_EQ(config.findQueue("r")->rescheduleTurns, kUnlimited);
  EXPECT_EQ(config.findQueue("s")->rescheduleTurns, 20);
  EXPECT_TRUE(config.findQueue("q")->rerunnable);
  EXPECT_FALSE(config.findQueue("r")->rerunnable);
  EXPECT_FALSE(config.findQueue("s")->rerunnable);
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Queues, ABadRuleIsAnError) {
  for (const auto& [line, start] :
       Faults{{"FWD_USERS =", "FWD_USERS: the list is empty"},
              {"FWD_USERS = ~bob", "FWD_USERS: <~bob> only leaves names out"},
              {"FWD_USERS = all ~ bob", "FWD_USERS: <~> is not valid"},
              {"FWD_USERS = all ~a,b", "FWD_USERS: <a,b> is not a name; separate"},
              {"FWD_USERS = all -bob", "FWD_USERS: <-bob> is not a name"},
              {"FWD_USERS = all~bob", "FWD_USERS: <all~bob> is not a name"},
              {"USERS = (a b", "USERS: <(a> is not a name"},
              {"USERS = \u201ca\u201d", "USERS: <\u201ca\u201d> is not a name"},
              {"SNDJOBS_TO = q@", "SNDJOBS_TO: <q@> is not of the form"},
              {"SNDJOBS_TO = q@west+x", "SNDJOBS_TO: <x> is not a whole number"},
              {"RCVJOBS_FROM = q@west", "RCVJOBS_FROM: <q@west> is not a cluster name"},
              {"HOSTS = none h1", "HOSTS: none cannot"},
              {"QJOB_LIMIT = 1.5", "QJOB_LIMIT: <1.5> is not"},
              {"UJOB_LIMIT = 99999999999", "UJOB_LIMIT: <99999999999> is not"},
              {"MAX_RSCHED_TIME = soon", "MAX_RSCHED_TIME: <soon> is not"},
              {"RERUNNABLE = maybe", "RERUNNABLE: <maybe> is n"},
              {"IMPT_JOBBKLG = many", "IMPT_JOBBKLG: <many> is not"}}) {
    expectProblem("lsb.queues", queue(line), ":3: error: " + start);
  }
  expectProblem("lsb.queues", queue("") + queue(""), ":5: error: queue <q> is already defined");
  expectProblem("lsb.queues", section("Queue", "USERS = a"),
                ":1: error: this Queue has no QUEUE_NAME");
}

TEST_F(Queues, ANearMissOfARuleIsAnError) {
  for (const auto& [key, meant] : Faults{{"FWD_USER", "FWD_USERS"},
                                         {"FWDUSERS", "FWD_USERS"},
                                         {"FDW USERS", "FWD_USERS"},
                                         {"FORWARD_USERS", "FWD_USERS"},
                                         {"USER", "USERS"},
                                         {"HOST", "HOSTS"},
                                         {"SENDJOB_TO", "SNDJOBS_TO"},
                                         {"RECVJOBS_FROM", "RCVJOBS_FROM"},
                                         {"QJOBS_LIMIT", "QJOB_LIMIT"},
                                         {"UJOBS_LIMIT", "UJOB_LIMIT"}}) {
    expectProblem(
        "lsb.queues", queue(key + " = 1"),
        ":3: error: <" + key + "> is not a key of a Queue section; did you mean " + meant + "?");
  }
  expectProblem("lsb.queues", queue("FWD_JOBS = 1"),
                ":3: error: <FWD_JOBS> is not a key of a Queue");
}

TEST_F(Queues, ANameMayBeInLatin1ButHoldsNoControl) {
  write("lsb.queues", queue("USERS = j\xf6rg"));
  EXPECT_THAT(load().queues.at(0).users.included, testing::ElementsAre("j\xf6rg"));
  expectProblem("lsb.queues", queue("USERS = j\x1b.rg"), ":3: error: USERS: ");
}

TEST_F(Queues, OtherLsfKeysAreWarnings) {
  for (const std::string key : {"HJOB_LIMIT", "PJOB_LIMIT", "RC_HOSTS", "PREEMPTION", "SLOT_POOL",
                                "RUNTIME", "NICE", "JOB_IDLE", "DATA_TRANSFER"}) {
    expectProblem("lsb.queues", queue(key + " = 1"),
                  ":3: warning: Ferry has no use for <" + key + ">");
  }
  expectProblem("lsb.queues", queue("HOSTS = h1 h2"), ":3: warning: Ferry does not choose hosts");
  expectProblem("lsb.queues", queue("HOSTS = none"), ":3: warning: with HOSTS = none");
  expectProblem("lsb.queues", queue("SNDJOBS_TO = q@east"),
                ":3: warning: SNDJOBS_TO: <q@east> is this cluster");
  expectProblem("lsb.queues", queue("SNDJOBS_TO = q@south"),
                ":3: warning: SNDJOBS_TO: cluster <south> has no Peer");
  EXPECT_THAT(targetsOf(load().queues.at(0)), ElementsAre("q@south+0"));
}

TEST_F(Queues, AreAlsoFoundInLsfsLayout) {
  write("lsbatch/east/configdir/lsb.queues", queue(""));
  EXPECT_EQ(load().queues.at(0).name, "q");
  write("lsb.queues", section("Queue", "QUEUE_NAME = top"));
  EXPECT_EQ(load().queues.at(0).name, "top");
  EXPECT_THAT(
      problems(),
      ElementsAre(StartsWith("lsbatch/east/configdir/lsb.queues: warning: this file is not read")));
}

class Users : public Folder {
 protected:
  static std::string groups(const std::string& rows) {
    return section("UserGroup", "GROUP_NAME GROUP_MEMBER\n" + rows);
  }
  static std::string userMap(const std::string& rows) {
    return section("UserMap", "LOCAL REMOTE DIRECTION\n" + rows);
  }
};

TEST_F(Users, GroupsCannotLoop) {
  expectProblem("lsb.users", groups("a (a)"),
                ":3: error: GROUP_MEMBER: group <a> must be defined above");
  expectProblem("lsb.users", groups("a (all ~b/)\nb (a)"),
                ":3: error: GROUP_MEMBER: group <b/> must be defined above");
  expectProblem("lsb.users", groups("a (u)\na (v)"), ":4: error: group <a> is already defined");
  expectProblem("lsb.users", groups("all (u)"), ":3: error: GROUP_NAME: <all> is a reserved word");
  std::string rows;
  for (int level = 1; level <= 65; ++level)
    rows += "g" + std::to_string(level) + " (g" + std::to_string(level - 1) + ")\n";
  expectProblem("lsb.users", groups(rows), ":67: error: groups are nested past the bound of 64");
}

TEST_F(Users, GroupsHaveABound) {
  std::string rows;
  for (std::size_t i = 0; i <= bounds::kUserGroups; ++i) rows += "g" + std::to_string(i) + " (a)\n";
  expectProblem("lsb.users", groups(rows),
                ":100003: error: this group is past the bound of 100000 groups");
}

TEST_F(Users, DefaultCapsWhoeverHasNoRow) {
  write("lsb.users",
        groups("each (a)\nwhole (b)\nother (c)") +
            section(
                "User",
                "USER_NAME MAX_JOBS MAX_PEND_SLOTS\ndefault 2 -\nalice - 7\neach@ 3 -\nwhole 4 -"));
  const Config config = load();
  EXPECT_THAT(limitsOf(config),
              ElementsAre("default MAX_JOBS=2 per-user(default)",
                          "alice MAX_PEND_SLOTS=7 user(alice)", "each@ MAX_JOBS=3 per-user(each)",
                          "whole MAX_JOBS=4 user(whole)", "other MAX_JOBS=2 user(other)"));
  const LimitScope& rest = config.limits.at(0).users;
  EXPECT_TRUE(rest.names.all);
  EXPECT_THAT(rest.names.excluded, ElementsAre("each"));
  EXPECT_THAT(rest.exceptUsers, ElementsAre("alice", "whole"));
  EXPECT_EQ(config.limits.at(0).resource, Resource::Slots);
  EXPECT_EQ(config.limits.at(1).resource, Resource::PendingSlots);
}

TEST_F(Users, AMistypedColumnIsAnError) {
  expectProblem("lsb.users", section("User", "USER_NAME MAX_JOB\na 1\nb 2"),
                ":2: error: <MAX_JOB> is not a key");
}

TEST_F(Users, AMapRowGivesEveryPair) {
  write("lsb.users", userMap("(a b) (x@west y) export\nc z@corp.example@north IMPORT"));
  Strings pairs;
  for (const UserMapping& pair : load().userMap)
    pairs.push_back(pair.local + (pair.exports ? ">" : "<") + pair.remote + "/" + pair.cluster);
  EXPECT_THAT(pairs, ElementsAre("a>x/west", "a>y/", "b>x/west", "b>y/", "c<z@corp.example/north"));
  expectProblem("lsb.users", userMap("a x@west both"), ":3: error: DIRECTION: <both> is neither");
  expectProblem("lsb.users", userMap("a x@ import"), ":3: error: REMOTE:");
  expectProblem("lsb.users", userMap("a x@south import"), ":3: warning: REMOTE: cluster <south>");
}

using Limits = Folder;

TEST_F(Limits, EachResourceGivesOne) {
  write("lsb.resources", section("Limit",
                                 "PER_PROJECT = all ~p\nUSERS = -\nHOSTS = all\nSLOTS = 1\nJOBS = "
                                 "2\nFWD_SLOTS = 3\nFWD_JOBS = -") +
                             section("Limit", "PER_CLUSTER PER_QUEUE FWD_JOBS\n(all) (all) 4"));
  const Config config = load();
  EXPECT_THAT(
      limitsOf(config),
      ElementsAre("NONAME000 SLOTS=1 per-project(all ~p)", "NONAME000 JOBS=2 per-project(all ~p)",
                  "NONAME000 FWD_SLOTS=3 per-project(all ~p)",
                  "NONAME001 FWD_JOBS=4 per-queue(all) per-cluster(all)"));
  std::vector<Resource> resources;
  for (const LimitConfig& limit : config.limits) resources.push_back(limit.resource);
  EXPECT_THAT(resources, ElementsAre(Resource::Slots, Resource::Jobs, Resource::ForwardedTasks,
                                     Resource::ForwardedJobs));
  EXPECT_EQ(config.limits.at(1).source, dir / "lsb.resources:6");
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Limits, AForeignConsumerSkipsTheWholeLimit) {
  for (const std::string key : {"PER_HOST", "HOSTS", "APPS", "LIC_PROJECTS", "PER_RACK"}) {
    expectProblem("lsb.resources", section("Limit", "SLOTS = 1\n" + key + " = x"),
                  ":3: warning: Ferry cannot count by <" + key + ">");
    EXPECT_THAT(load().limits, IsEmpty());
  }
}

TEST_F(Limits, AForeignResourceLeavesTheOthers) {
  expectProblem("lsb.resources", section("Limit", "SLOTS = 1\nMEM = 20%"),
                ":3: warning: MEM: Ferry cannot count a share of a host's memory");
  EXPECT_THAT(limitsOf(load()), ElementsAre("NONAME000 SLOTS=1"));
}

TEST_F(Limits, ABadOneIsAnError) {
  for (const auto& [lines, start] :
       Faults{{"PER_PROJECTS = all",
               "<PER_PROJECTS> is not a key of a Limit section; did you mean PER_PROJECT?"},
              {"PER_HOSTS = all", "<PER_HOSTS> is not a key"},
              {"FWD_TASK = 1", "<FWD_TASK> is not a key"},
              {"FWD_USERS = a", "<FWD_USERS> is not a key"},
              {"SLOTS = [20 08:00-18:00] [40 18:00-08:00]",
               "SLOTS: <[20 08:00-18:00] [40 18:00-08:00]> has a time window"},
              {"JOBS =", "JOBS: <> is not"},
              {"PER_USER = all\nUSERS = a", "PER_USER: a limit cannot also have USERS"},
              {"SLOTS = 1\nCLUSTERS = west", "SLOTS: this counts what runs here"}}) {
    expectProblem("lsb.resources", section("Limit", "FWD_JOBS = 1\n" + lines),
                  ":3: error: " + start);
  }
  expectProblem("lsb.resources", section("Limit", "JOBS = 1\nQUEUES = gone"),
                ":3: warning: QUEUES: there is no queue <gone>");
  expectProblem("lsb.resources", section("Limit", "USERS = a"),
                ":1: error: limit <NONAME000> caps nothing");
  for (const char* body : {"NAME l1\nSLOTS 2", "NAME USERS SLOTS\nl1 a SLOTS=2", "TASKS = 2"}) {
    write("lsb.resources", section("Limit", body));
    EXPECT_THAT(problems(), Contains(HasSubstr("error: limit"))) << body;
  }
}

using Params = Folder;

TEST_F(Params, TheFirstQueueIsTheDefaultIfNoneIsUsable) {
  write("lsb.queues", queue("") + section("Queue", "QUEUE_NAME = r\nPRIORITY = 99"));
  expectProblem("lsb.params", section("Parameters", "DEFAULT_QUEUE = gone"),
                ":2: warning: DEFAULT_QUEUE: there is no queue <gone>");
  EXPECT_THAT(load().defaultQueues, ElementsAre("q"));
}

TEST_F(Params, SetsEachKey) {
  write("lsb.params", section("Parameters",
                              "DEFAULT_PROJECT = p\nJOB_TERMINATE_INTERVAL = 1\nSUB_TRY_INTERVAL = "
                              "2\nMAX_PEND_SLOTS = 3"));
  const Config config = load();
  EXPECT_EQ(config.defaultProject, "p");
  EXPECT_EQ(config.terminateInterval, Seconds(1));
  EXPECT_EQ(config.submitRetryInterval, Seconds(2));
  EXPECT_THAT(limitsOf(config), ElementsAre("east MAX_PEND_SLOTS=3"));
  expectProblem("lsb.params", section("Parameters", "MAX_PEND_JOB = 3"),
                ":2: error: <MAX_PEND_JOB> is not a key");
}

TEST_F(Params, TheGroupIntervalIsInHoursUnlessItHasAUnit) {
  for (const auto& [text, seconds] :
       std::map<std::string, int>{{"2", 7200}, {"5m", 300}, {"30s", 30}}) {
    write("lsb.params", section("Parameters", "EGROUP_UPDATE_INTERVAL = " + text));
    EXPECT_EQ(load().groupUpdateInterval, Seconds(seconds));
  }
  expectProblem("lsb.params", section("Parameters", "EGROUP_UPDATE_INTERVAL = 1d"), ":2: error:");
}

using LsfConf = Folder;

TEST_F(LsfConf, TakesAShellsForms) {
  write("lsf.conf", "export LSF_ROOT_USER=yes\nLSF_SERVERDIR='etc'\nexport LSF_SERVERDIR\n");
  EXPECT_TRUE(load().rootMayRunJobs);
  EXPECT_EQ(load().serverDir, dir / "etc");
  EXPECT_THAT(problems(), IsEmpty());
  expectProblem("lsf.conf", "LSF_ROOT_USER=true\n",
                ":1: error: LSF_ROOT_USER: <true> is neither Y nor N");
  expectProblem("lsf.conf", "LSF_UNIT_FOR_LIMITS=MiB\n", ":1: error: LSF_UNIT_FOR_LIMITS");
  expectProblem("lsf.conf", "LSF_LOGDIR=/var/log\n", ":1: note: Ferry has no use for <LSF_LOGDIR>");
}

TEST_F(LsfConf, ASitesFileGivesOneNoteAndWarnsOnlyOfWhatMatters) {
  write("lsf.conf",
        "LSF_LOGDIR=/a\nLSF_LOGDIR=/b\nLSF_CONFDIR=/lsf/conf\nLSF_LIM_PORT=1\nLSB_SBD_PORT=2\n"
        "LSF_TOP=/lsf\nLSB_NCPU_ENFORCE=1\nLSB_MOD_ALL_JOBS=N\nLSB_JOB_CPULIMIT=y\n"
        "LSB_KRB_TGT_FWD=Y\nLSF_UNITS_FOR_LIMITS=GB\nLSB_CONFDIR=/lsf/conf/lsbatch\n"
        "LSB_SHORT_HOSTLIST=1\nLSB_JOBID_DISP_LENGTH=99\nLSB_BHOSTS_FORMAT='max:0'\n");
  using testing::StartsWith;
  EXPECT_THAT(
      problems(),
      testing::ElementsAre(
          "lsf.conf:2: note: Ferry has no use for <LSB_NCPU_ENFORCE>, <LSB_MOD_ALL_JOBS>, "
          "<LSB_JOB_CPULIMIT>, <LSF_LOGDIR>, <LSF_CONFDIR> and 3 more",
          "lsf.conf:10: warning: Ferry ignores LSB_KRB_TGT_FWD: jobs get no Kerberos ticket",
          "lsf.conf:11: warning: Ferry ignores <LSF_UNITS_FOR_LIMITS>; did you mean "
          "LSF_UNIT_FOR_LIMITS?",
          StartsWith("lsf.conf:12: warning: Ferry ignores LSB_CONFDIR: it reads the lsb.* files"),
          StartsWith("lsf.conf:14: warning: LSB_JOBID_DISP_LENGTH: "),
          StartsWith("lsf.conf:15: warning: LSB_BHOSTS_FORMAT: ")));
  write("lsf.conf", "LSB_CONFDIR=" + dir / "lsbatch\n");
  EXPECT_THAT(problems(), IsEmpty());
}

using Client = Folder;

TEST_F(Client, TheEnvironmentWinsOverLsfConf) {
  write("lsf.conf", "FERRY_TEST_SWITCH=y\n");
  const ClientConfig config = loadClientConfig(dir.path());
  EXPECT_TRUE(config.enabled("FERRY_TEST_SWITCH"));
  ::setenv("FERRY_TEST_SWITCH", "N", 1);
  EXPECT_FALSE(config.enabled("FERRY_TEST_SWITCH"));
  ::unsetenv("FERRY_TEST_SWITCH");
  EXPECT_EQ(config.setting("FERRY_TEST_UNSET"), "");
}

TEST_F(Client, FindsTheGatewayDespiteOtherFaults) {
  write("ferry.conf", gateway("STATE_DIR = db\nSLOTS = x") + "Begin Peer\n");
  write("lsb.queues", queue("FWD_USER = a"));
  const ClientConfig config = loadClientConfig(dir.path());
  EXPECT_EQ(config.cluster, "east");
  EXPECT_EQ(config.stateDir, dir / "db");
}

TEST_F(Client, SaysWhatToDoWithoutAGateway) {
  const auto fails = [&](const std::string& folder, const std::string& part) {
    EXPECT_THAT([&] { loadClientConfig(folder); },
                ThrowsMessage<std::runtime_error>(HasSubstr(part)));
  };
  fails(dir / "none", "ferry init");
  write("lsf.conf", std::string(1, '\0'));
  fails(dir.path(), "lsf.conf: error");
  write("ferry.conf", section("Server", "ADDRESS = h:1"));
  fails(dir.path(), "this Server has no KEY");
}

}  // namespace
}  // namespace ferry::test
