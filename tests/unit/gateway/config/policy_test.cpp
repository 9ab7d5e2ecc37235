// The keys on priority, shares, windows and planning, `#if time()`, and the changes of `bconf`.
#include "gateway/config/bconf/live_edits.h"
#include "gateway/config/readers/policy_keys.h"
#include "tests/unit/gateway/config/folder.h"

namespace ferry::test {
namespace {

using std::chrono::hours;
using std::chrono::minutes;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Policies = Folder;

TEST_F(Policies, ASecondApplicationOfOneNameIsAnError) {
  expectProblem(
      "lsb.applications",
      section("Application", "NAME = a") + section("Application", "NAME = a\nPRIORITY = 90"),
      ":4: error: application <a> is already defined");
}

TEST_F(Policies, AFormulaIsReadInAnyCaseAndSpacing) {
  write("lsb.queues", queue("aps_priority = weight[ [mem , -0.5]\t[Work,2] [ug,3] ] \\\r\n Limit "
                            "[[MEM,-100]] GRACE_PERIOD[[MEM,10m] [UG,2] [WORK,30S]]"));
  const ApsFormula formula = load().queues[0].policy.aps.value();
  EXPECT_EQ(formula[Factor::Memory].weight, -0.5);
  EXPECT_EQ(formula[Factor::Memory].limit, 100);
  EXPECT_EQ(formula[Factor::Memory].grace, minutes(10));
  EXPECT_EQ(formula[Factor::UserGroup].grace, hours(2));
  EXPECT_EQ(formula[Factor::Work].grace, Seconds(30));
  EXPECT_EQ(formula[Factor::Resources].weight, 1);
  EXPECT_EQ(formula[Factor::Work].weight, 2);
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Policies, ABadValueIsAnErrorThatNamesTheCause) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"APS_PRIORITY = WEIGHT[[MEM,0]]", "a weight or limit cannot be 0"},
           {"APS_PRIORITY = WEIGHT[[RAM,1]]", "<RAM> is not one of FS"},
           {"APS_PRIORITY = WEIGHT[[MEM,1]", "a ] is missing"},
           {"APS_PRIORITY = WEIGHT[[MEM 1]]", "<MEM 1> is not of the form [name, value]"},
           {"APS_PRIORITY = WEIGHT[[MEM,nan]]", "<nan> is not a number"},
           {"APS_PRIORITY = LIMIT[[MEM,1]]", "there is no WEIGHT"},
           {"APS_PRIORITY = WEIGHT[[MEM,1]] GRACE_PERIOD[[MEM,1d]]", "<1d> is not a time"},
           {"FAIRSHARE = USER_SHARES[[ann,0]]", "<0> is not a whole number from 1"},
           {"FAIRSHARE = USER_SHARES[[ann,1] [ann,2]]", "<ann> is given twice"},
           {"FAIRSHARE = [ann,1]", "<[ann,1]> is not of the form WORD[...]"},
           {"RUN_WINDOW = 8:00", "8:00: Bad time window"},
           {"RUN_WINDOW = 7:8:00-1:8:00", "7:8:00-1:8:00: Bad time window; days go from 0 to 6"},
           {"DISPATCH_WINDOW = 5:19:00-8:30",
            "5:19:00-8:30: Bad time window; give a day at both ends"},
           {"PLAN = SOON[1]", "<SOON> is not one of DELAY"},
           {"EXTENDABLE_RUNLIMIT = BASE[10]", "it needs BASE and INCREMENT"}}) {
    expectProblem("lsb.queues", queue(line),
                  ":3: error: " + line.substr(0, line.find(' ')) + ": " + cause);
  }
}

TEST_F(Policies, ABackEndThatCannotExtendARunLimitIsNamed) {
  Config config{.adapter = {.title = "Toy", .queuesJobs = true}};
  config.policy.planner = true;
  const conf::Record record{.entries = {{"EXTENDABLE_RUNLIMIT", "BASE[10] INCREMENT[5]"}}};
  conf::Report report;
  conf::Fields fields(record, report);
  QueueConfig read;
  conf::readTable(conf::queuePolicyKeys(), fields, read, config, report);
  EXPECT_FALSE(read.policy.extendable);
  EXPECT_TRUE(report.failed());
  EXPECT_THAT(toString(report.problems().at(0)), HasSubstr("cannot extend a limit in Toy"));
}

TEST_F(Policies, WhatWouldHaveNoEffectIsAWarning) {
  expectProblem("lsb.queues", queue("QUEUE_GROUP = q"),
                ":3: warning: QUEUE_GROUP is ignored without APS_PRIORITY");
  expectProblem("lsb.queues", queue("QUEUE_GROUP = x\nAPS_PRIORITY = WEIGHT[[MEM,1]]"),
                ":3: warning: QUEUE_GROUP: <x> is left out");
  expectProblem("lsb.queues", queue("APS_PRIORITY = WEIGHT[[FS,1]]"),
                ":3: warning: APS_PRIORITY: FS counts as 0 without FAIRSHARE");
  expectProblem("lsb.queues", queue("PLAN = Y"),
                ":3: warning: PLAN is ignored without ALLOCATION_PLANNER");
  expectProblem("lsb.queues", queue("RUN_WINDOW = 8-9 EDT"),
                ":3: warning: RUN_WINDOW: zone <EDT> is ignored");
  write("lsb.params", section("Parameters", "ALLOCATION_PLANNER = \"WINDOW[60]\""));
  expectProblem("lsb.queues", queue("SLOT_RESERVE = MAX_RESERVE_TIME[5]"),
                ":3: warning: SLOT_RESERVE is ignored; the plans");
  EXPECT_EQ(load().policy.horizon, hours(1));
}

TEST_F(Policies, DispatchesAreCountedOnlyByUserAndQueue) {
  for (const std::string consumer : {"PROJECTS = p", "PER_HOST = all", "PER_CLUSTER = all"}) {
    write("lsb.resources", section("Limit", "JOBS_PER_SCHED_CYCLE = 1\n" + consumer));
    EXPECT_THAT(problems(), testing::Contains(
                                HasSubstr("error: JOBS_PER_SCHED_CYCLE: it goes only with USERS")));
  }
  write("lsb.resources",
        section("Limit",
                "NAME = a\nJOBS_PER_SCHED_CYCLE = 1\nMEM = 2G\nRESOURCE = [ngpus_physical, 4]"));
  EXPECT_THAT(limitsOf(load()), ElementsAre("a MEM=2048", "a GPU=4", "a JOBS_PER_SCHED_CYCLE=1"));
}

TEST_F(Policies, SharesCannotFormALoop) {
  expectProblem("lsb.users",
                section("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES\na (ann) ([a,1])"),
                ":3: error: USER_SHARES: group <a> must be defined above");
}

TEST(Windows, MayWrapRoundMidnightAndTheWeekend) {
  const std::vector<syntax::Window> windows = syntax::parseWindows("5:19:00-1:8:30 20-8").windows;
  const auto isOpen = [&](int day, int hour, int minute) {
    return syntax::isOpen(windows, hours(24 * day + hour) + minutes(minute));
  };
  EXPECT_TRUE(isOpen(5, 19, 0) && isOpen(0, 12, 0) && isOpen(1, 8, 29) && isOpen(3, 20, 0) &&
              isOpen(4, 7, 59));
  EXPECT_FALSE(isOpen(5, 18, 59) || isOpen(1, 8, 30) || isOpen(3, 19, 59) || isOpen(4, 8, 0));
  // 1970 began on a Thursday.
  EXPECT_EQ(syntax::minuteOfWeek(WallTime(), hours(-1)), hours(4 * 24 - 1));
}

class Live : public Folder {
 protected:
  std::shared_ptr<const Config> at(minutes ofWeek) {
    const auto text = load().text;
    conf::Report report;
    warnings = conf::supersedeEdits(*text, edits);
    return conf::configFrom(text, edits, text->phaseAt({WallTime(std::chrono::days(3) + ofWeek)}),
                            report);
  }

  // Returns the refusal, if any.
  std::string bconf(const std::string& action, const std::string& kind, const std::string& name,
                    const std::string& values = "") try {
    const auto config = at({});
    conf::Edits changed = edits;
    conf::addEdit(*config, changed,
                  {.request = {.action = action, .kind = kind, .name = name, .values = values}});
    edits = changed;
    return "";
  } catch (const conf::BadValue& error) {
    return error.what();
  }

  conf::Edits edits;
  std::vector<Problem> warnings;
};

TEST_F(Live, BranchesFollowTheTimeOfTheWeekEvenBetweenRows) {
  write("lsb.resources",
        section("Limit",
                "NAME SLOTS\n#if time(8-18) && !time(6:0:0-1:0:0)\nday 1\n#  only a comment\n"
                "#elif time(18-20)\n#IF time(3:0:0-4:0:0)\nwednesday 2\n#endif\n#else\nrest "
                "3\n#endif\nalways 4"));
  EXPECT_THAT(limitsOf(*at(hours(24 + 8))), ElementsAre("day SLOTS=1", "always SLOTS=4"));
  EXPECT_THAT(limitsOf(*at(hours(8))), ElementsAre("rest SLOTS=3", "always SLOTS=4"));
  EXPECT_THAT(limitsOf(*at(hours(19))), ElementsAre("always SLOTS=4"));
  EXPECT_THAT(limitsOf(*at(hours(3 * 24 + 19))),
              ElementsAre("wednesday SLOTS=2", "always SLOTS=4"));
}

TEST_F(Live, EveryBranchIsCheckedAtOnce) {
  expectProblem("lsb.queues", queue("#if time(3:4:05-3:4:06)\nPRIORITY = high\n#endif"),
                ":4: error: PRIORITY");
  expectProblem("lsb.queues", queue("") + "#if time(8-9)", ":5: error: this #if has no #endif");
  expectProblem("lsb.queues", queue("#if time(8-25)\n#endif"),
                ":3: error: #if: 8-25: Bad time window");
  expectProblem("lsb.queues", queue("#if time(8-9) time(9-10)\n#endif"),
                ":3: error: #if: &&, || or the end should come");
  expectProblem("lsb.queues", queue("#if time(8-9)\n#else\n#else\n#endif"),
                ":5: error: #else: it follows an #else");
}

TEST_F(Live, AChangeHoldsUntilItsOwnKeyIsEditedInTheFile) {
  write("lsb.resources", section("Limit", "NAME = a\nSLOTS = 1\nJOBS = 1"));
  ASSERT_EQ(bconf("update", "limit", "a", "slots=5; FWD_JOBS = 6"), "");
  write("lsb.resources", "# moved\n" + section("Limit", "NAME SLOTS JOBS\na 1 2"));
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("a SLOTS=5", "a JOBS=2", "a FWD_JOBS=6"));
  EXPECT_THAT(warnings, IsEmpty());
  write("lsb.resources", section("Limit", "NAME SLOTS JOBS\na 3 2"));
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("a SLOTS=3", "a JOBS=2", "a FWD_JOBS=6"));
  EXPECT_THAT(toString(warnings.at(0)),
              HasSubstr("bconf change 1: warning: SLOTS of limit <a> has been edited"));
  write("lsb.resources", section("Limit", "NAME SLOTS JOBS\na 1 2"));
  EXPECT_THAT(limitsOf(*at({})), testing::Contains("a SLOTS=1"));
}

TEST_F(Live, BothNamesOfACapAreOneKey) {
  write("lsb.queues", queue("IMPT_SLOTBKLG = 9"));
  ASSERT_EQ(bconf("update", "queue", "q", "IMPT_TASKBKLG="), "");
  EXPECT_FALSE(at({})->findQueue("q")->taskBacklog);

  write("lsb.resources", section("Limit", "NAME = a\nFWD_SLOTS = 50"));
  EXPECT_EQ(bconf("update", "limit", "a", "FWD_TASKS=1;FWD_SLOTS=9"), "FWD_SLOTS is given twice");
  ASSERT_EQ(bconf("update", "limit", "a", "FWD_SLOTS=5"), "");
  ASSERT_EQ(bconf("update", "limit", "a", "FWD_TASKS=100"), "");
  EXPECT_FALSE(conf::isInForce(edits.at(1)));
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("a FWD_TASKS=100"));
  write("lsb.resources", section("Limit", "NAME = a\nFWD_SLOTS = 0"));
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("a FWD_SLOTS=0"));
}

TEST_F(Live, AChangeStoredForOneNameOfACapStaysInForce) {
  write("lsb.resources", section("Limit", "NAME = a\nFWD_SLOTS = 50"));
  ASSERT_EQ(bconf("update", "limit", "a", "FWD_TASKS=1"), "");
  edits.at(0).keys.at(0).basis = "FWD_TASKS=\n";
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("a FWD_TASKS=1", "a FWD_SLOTS=50"));
}

TEST_F(Live, WhatWasCreatedOrDeletedGivesWayToTheFileWhole) {
  write("lsb.resources", section("Limit", "NAME = a\nSLOTS = 1"));
  ASSERT_EQ(bconf("delete", "limit", "a"), "");
  ASSERT_EQ(bconf("create", "limit", "b", "JOBS=1"), "");
  ASSERT_EQ(bconf("update", "limit", "b", "SLOTS=7"), "");
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("b SLOTS=7", "b JOBS=1"));
  write("lsb.resources", section("Limit", "NAME SLOTS\na 2\nb 3"));
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("a SLOTS=2", "b SLOTS=3"));
  EXPECT_EQ(warnings.size(), 3);
  ASSERT_EQ(bconf("delete", "limit", "a"), "");
  ASSERT_EQ(bconf("create", "limit", "a", "JOBS=9"), "");
  ASSERT_EQ(bconf("delete", "limit", "b"), "");
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("a JOBS=9"));
}

TEST_F(Live, MembersAreAddedAndRemoved) {
  write("lsb.users", section("UserGroup", "GROUP_NAME GROUP_MEMBER\nlab (ann bob)"));
  ASSERT_EQ(bconf("addmember", "usergroup", "lab", "GROUP_MEMBER=cat dan"), "");
  ASSERT_EQ(bconf("rmmember", "usergroup", "lab", "GROUP_MEMBER=ann"), "");
  ASSERT_EQ(bconf("update", "user", "cat", "MAX_JOBS=2;PRIORITY=7"), "");
  EXPECT_THAT(at({})->userGroups.at("lab").members.included, ElementsAre("bob", "cat", "dan"));
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("cat MAX_JOBS=2 user(cat)"));
  EXPECT_EQ(at({})->policy.userPriorities.at("cat"), 7);
}

TEST_F(Live, ABadRequestIsRefusedWholeWithItsCause) {
  write("lsb.queues", queue("USERS = lab"));
  write("lsb.users", section("UserGroup", "GROUP_NAME GROUP_MEMBER\nlab (ann)"));
  write("lsb.resources", section("Limit", "NAME = a\nSLOTS = 1\nPROJECTS = p"));
  EXPECT_THAT(bconf("update", "limit", "a", "SLOTS=2;JOBS=many"), HasSubstr("JOBS: <many>"));
  EXPECT_THAT(bconf("update", "limit", "a", "JOBS_PER_SCHED_CYCLE=1"),
              HasSubstr("not with <PROJECTS>"));
  EXPECT_THAT(bconf("update", "limit", "a", "SLOTS="), HasSubstr("caps nothing"));
  EXPECT_THAT(bconf("update", "limit", "a", "MEM=10%"), HasSubstr("cannot count a share"));
  EXPECT_THAT(bconf("update", "limit", "a", "SLOTS=1\nJOBS=2"), HasSubstr("control character"));
  EXPECT_THAT(bconf("update", "limit", "b", "SLOTS=1"), HasSubstr("there is no limit <b>"));
  EXPECT_THAT(bconf("create", "limit", "a", "SLOTS=1"), HasSubstr("there is already a limit <a>"));
  EXPECT_THAT(bconf("update", "queue", "q", "BACKEND_OPTIONS=--x"),
              HasSubstr("cannot change <BACKEND_OPTIONS>"));
  EXPECT_THAT(bconf("addmember", "limit", "a", "USERS=ann"), HasSubstr("has no list yet"));
  EXPECT_THAT(bconf("rmmember", "queue", "q", "USERS=lab"), HasSubstr("would be left empty"));
  EXPECT_THAT(bconf("delete", "usergroup", "lab"), HasSubstr("still names <lab>"));
  EXPECT_THAT(bconf("update", "host", "a", "MXJ=1"), HasSubstr("<host> is not one of"));
  EXPECT_THAT(edits, IsEmpty());
}

TEST_F(Live, AValueThatDependsOnTheTimeIsNeitherFlattenedNorHidden) {
  const auto lists = [&](const std::string& window) {
    write("lsb.queues", queue("#if time(" + window + ")\nUSERS = ann\n#else\nUSERS = bob\n#endif"));
  };
  lists("8-18");
  EXPECT_THAT(bconf("addmember", "queue", "q", "USERS=cat"), HasSubstr("depends on #if time()"));
  ASSERT_EQ(bconf("update", "queue", "q", "USERS=cat"), "");
  EXPECT_EQ(at({})->queues[0].users.text, "cat");
  lists("9-18");
  EXPECT_EQ(at({})->queues[0].users.text, "bob");
  expectProblem("lsb.queues", queue("#if time(8-9)\n#else if time(9-10)\n#endif"),
                ":4: error: write #elif");
}

TEST_F(Live, NoChangeLiftsACapOrDoesNothingUnnoticed) {
  write("lsb.users", section("User", "USER_NAME MAX_JOBS\ndefault 10") +
                         section("UserGroup", "GROUP_NAME GROUP_MEMBER\nold (all ~bob)"));
  write("lsb.resources", section("Limit", "NAME = a\nPER_HOST = all\nSLOTS = 1"));
  EXPECT_THAT(bconf("update", "user", "ann", "PRIORITY=5"), HasSubstr("the default row's caps"));
  EXPECT_THAT(bconf("update", "limit", "a", "SLOTS=abc"), HasSubstr("would cap nothing"));
  ASSERT_EQ(bconf("create", "usergroup", "new", "GROUP_MEMBER=cat"), "");
  ASSERT_EQ(bconf("addmember", "usergroup", "old", "GROUP_MEMBER=new bob"), "");
  EXPECT_EQ(at({})->userGroups.at("old").members.text, "all new bob");
}

TEST_F(Live, OnlyTheChangesThatNoLongerFitTheFilesAreDropped) {
  write("lsb.resources", section("Limit", "NAME SLOTS\na 1\nb 1"));
  ASSERT_EQ(bconf("update", "limit", "a", "PER_USER=all"), "");
  ASSERT_EQ(bconf("update", "limit", "b", "SLOTS=2"), "");
  write("lsb.resources", section("Limit", "NAME SLOTS USERS\na 1 ann\nb 1 -"));
  ASSERT_EQ(at({}), nullptr);
  EXPECT_EQ(conf::dropMisfits(load().text, edits).size(), 1);
  EXPECT_THAT(limitsOf(*at({})), ElementsAre("a SLOTS=1 user(ann)", "b SLOTS=2"));
}

TEST_F(Policies, AProfileNeedsABackEndAndSoundNumbers) {
  const std::string profile = "NAME = small\nMAX = 4\nSLOTS = 2\nMEMORY = 4G\n";
  expectProblem("ferry.conf", gateway("") + section("Profile", profile),
                ":6: error: a Profile needs ADAPTER");
  expectProblem("ferry.conf", gateway("ADAPTER = slurm") + section("Profile", profile + "MIN = 5"),
                ":11: error: MIN: <5> is not a whole number from 0 to 4");
  write("ferry.conf", gateway("ADAPTER = slurm") + section("Profile", profile));
  EXPECT_EQ(load().elastic.idleTime, minutes(10));
  EXPECT_THAT(load().elastic.profiles.at(0).workers.features, ElementsAre("small"));
}

}  // namespace
}  // namespace ferry::test
