// bacct, bparams, bapp and lsadmin, against real gateways.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;
using testing::MatchesRegex;

class Accounting : public Federation {
 protected:
  // Job 1 is done here, 2 has failed at west, 3 was killed before it started, and 4 is held.
  void SetUp() override {
    east.write("lsb.params", section("Parameters", {"CLEAN_PERIOD = 0"}));
    start();
    ann.output("bsub -K -J first -P red true");
    ASSERT_EQ(ann.run("bsub -K -J second -P blue -q away exit 3").exitCode, 3);
    ann.output("bsub -H -J third true && bkill 3 && bsub -H -J fourth true");
  }

  std::string names(const std::string& options) {
    return ann.line("bacct -b " + options + " | awk '/^SUMMARY/ { exit } rows { print $NF } " +
                    "/^U.UID/ { rows = 1 }' | xargs");
  }
};

using Reporting = Federation;
using AccountingForUsers = RootFederation;

TEST_F(Accounting, TheSummaryCountsEndedJobsAlsoAfterARestart) {
  east.stop(SIGKILL);
  east.start();
  EXPECT_THAT(ann.output("bacct"),
              AllOf(HasSubstr("submitted by users " + ann.name() + ".\n"),
                    ContainsRegex("done jobs: +1 +Total number of exited jobs: +2\n"),
                    Not(HasSubstr("first"))));
  EXPECT_THAT(ann.at(west).output("bacct -w -u all"),
              AllOf(ContainsRegex("@east:2 [^\n]* second\n"), ContainsRegex("exited jobs: +1\n")));
}

TEST_F(Accounting, OptionsChooseJobs) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "first second third"},
      {"-d", "first"},
      {"-e", "second third"},
      {"-q away", "second"},
      {"-q 'away normal' -P 'red blue'", "first second"},
      {"-m west", "second"},
      {"3 1 3 4", "third first"},
      {"-S .-1,", "first second third"},
      {"-D .-1,", "first second"},
      {"-C 2001/1/1,.", "first second third"},
      {"-C ,.-1", ""}};
  for (const auto& [options, wanted] : cases) EXPECT_EQ(names(options), wanted) << options;
  expectRefused(ann.run("bacct -C 2/30"), "2/30: Bad time specification");
  expectRefused(ann.run("bacct -q ''"), "argument is empty");
  expectRefused(ann.run("bacct x"), "Illegal job ID");
  expectRefused(ann.run("bacct -l 4"), "No matching job found", 0);
}

TEST_F(Accounting, TheLongFormTellsHowEachJobEnded) {
  EXPECT_THAT(ann.output("bacct -l 1"),
              AllOf(HasSubstr(": Completed <done>.\n"), Not(HasSubstr("<exit>")),
                    ContainsRegex("HOG_FACTOR +MEM +SWAP\n +[0-9.]+ +[0-9]+ +[0-9]+ +done ")));
  EXPECT_THAT(
      ann.output("bacct -UF 2"),
      AllOf(HasSubstr("Status <EXIT>, Queue <away>, Command <exit 3>"),
            ContainsRegex("Dispatched 1 Task[^\n]*@west>"), HasSubstr(": Completed <exit>.\n")));
  EXPECT_THAT(ann.output("bacct -UF 3"),
              AllOf(HasSubstr("Completed <exit>; TERM_OWNER"), Not(HasSubstr("Dispatched"))));
}

TEST_F(Reporting, BacctCountsEachElementOfAnArrayOnce) {
  start();
  ann.output("bsub -J 'some[1-3]' 'test $LSB_JOBINDEX != 2'");
  ann.awaitOutput("bjobs 2>&1", "No unfinished job found\n");
  for (const std::string jobs : {"", "1", "1 '1[2]'"}) {
    EXPECT_THAT(ann.output("bacct " + jobs),
                ContainsRegex("done jobs: +2 +Total number of exited jobs: +1\n"))
        << jobs;
  }
}

TEST_F(AccountingForUsers, OthersSeeTheFiguresButNotTheCommand) {
  start();
  ann.output("bsub -K echo secret");
  EXPECT_EQ(bob.output("bacct"), "");
  for (const std::string command : {"bacct -w -u ann", "bacct -UF 1"}) {
    EXPECT_THAT(bob.output(command),
                AllOf(ContainsRegex("done jobs: +1 "), Not(HasSubstr("secret"))));
  }
}

TEST_F(Reporting, BparamsShowsWhatIsInForce) {
  east.write("lsb.users", section("User", {"USER_NAME MAX_PEND_JOBS", "default 5"}));
  start();
  east.write("lsb.params",
             section("Parameters", {"DEFAULT_QUEUE = away normal", "MAX_PEND_JOBS = 70",
                                    "CLEAN_PERIOD = 90", "RESOURCE_RESERVE_PER_SLOT = y"}));
  EXPECT_THAT(ann.output("bparams"), HasSubstr("Default Queues:  normal\n"));
  EXPECT_THAT(ann.output("bparams -a"), AllOf(HasSubstr("\tMAX_PEND_JOBS = 2147483647\n"),
                                              HasSubstr("\tRESOURCE_RESERVE_PER_TASK = N\n")));
  reconfigure(east);
  EXPECT_THAT(ann.output("bparams"), HasSubstr("Default Queues:  away normal\n"));
  EXPECT_THAT(ann.output("bparams -a"),
              AllOf(MatchesRegex("lsb.params configuration at [^\n]*\n(\t[A-Z_]+ = [^\n]+\n)+"),
                    HasSubstr("\tMAX_PEND_JOBS = 70\n"), HasSubstr("\tCLEAN_PERIOD = 90\n"),
                    HasSubstr("\tRESOURCE_RESERVE_PER_TASK = Y\n")));
  EXPECT_THAT(ann.output("bparams -l"), MatchesRegex("(\n[^\n]+:\n\t[A-Z_]+ = [^\n]+\n)+"));
  expectRefused(ann.run("bparams all"), "all: Unexpected argument");
}

TEST_F(Reporting, BappCountsTheSlotsOfEachApplication) {
  const std::string longName = "a_name_longer_than_its_column";
  start();
  expectRefused(ann.run("bapp"), "No application profiles found", 0);
  east.write("lsb.applications",
             section("Application", {"NAME = solver", "DESCRIPTION = Fluids", "RUNLIMIT = 2:00"}) +
                 section("Application", {"NAME = " + longName}));
  reconfigure(east);
  ann.startGated("west", "-app solver -n 2");
  ann.output("bsub -H -app solver true");
  EXPECT_EQ(ann.line("bapp -w | xargs"),
            "APPLICATION_NAME NJOBS PEND RUN SUSP " + longName + " 0 0 0 0 solver 3 1 2 0");
  EXPECT_THAT(ann.output("bapp"), Not(HasSubstr(longName)));
  EXPECT_THAT(ann.output("bapp -l solver"),
              AllOf(HasSubstr("APPLICATION NAME: solver\n -- Fluids\n"),
                    HasSubstr("\n RUNLIMIT\n 120.0 min\n"), Not(HasSubstr(longName))));
  expectRefused(ann.run("bapp solve"), "solve: No such application profile");
}

TEST_F(Reporting, LsadminShowsTheSettingsAndDoesNothingElse) {
  start();
  EXPECT_THAT(ann.output("lsadmin showconf lim"),
              AllOf(MatchesRegex("LIM configuration at [^\n]*\n( +[A-Z_]+ = [^\n]+\n)+"),
                    HasSubstr(" LSF_UNIT_FOR_LIMITS = MB\n")));
  expectRefused(ann.run("lsadmin limshutdown"), "limshutdown: Not supported by Ferry");
}

TEST_F(Reporting, TheParametersFileOfANewGatewayMayBeRemoved) {
  east.output("rm east/lsb.params");
  EXPECT_THAT(east.output("ferry check"), testing::EndsWith(" is usable.\n"));
}

}  // namespace
}  // namespace ferry::test
