// The options and settings of the listing commands, as portals and monitoring tools use them.
#include <string>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;
using testing::MatchesRegex;

using ListingOptions = Federation;

TEST_F(ListingOptions, JobsAreFoundAndShownAsToolsAskForThem) {
  east.append("lsf.conf", "LSB_BJOBS_FORMAT=\"id stat time_left a_later_field delimiter='|'\"\n");
  start();
  const GatedJob running = ann.startGated("west", "-q away -n 2 -W 60 -J solo -Jd 'first try'");
  const std::string held = ann.submit("bsub -H -J 'two words' -R 'rusage[mem=1]' true");
  const auto ids = [&](const std::string& options) {
    return ann.line("bjobs -noheader -o id " + options + " | xargs");
  };
  EXPECT_THAT(ann.output("bjobs -a"),
              MatchesRegex("JOBID.STAT.TIME_LEFT.A_LATER_FIELD\n1.RUN.(1:0|0:59) L.-\n"
                           "2.PSUSP.-.-\n"));
  EXPECT_EQ(ann.line("bjobs -u all -a -w -W | awk '{ print NF }' | xargs"), "15 15 16");
  EXPECT_EQ(ann.line("bjobs -sum -noheader | xargs"), "2 0 0 0 0 0 1");
  EXPECT_EQ(ann.line("bqueues -noheader -o 'qname pjobs run' | sort | xargs"),
            "away 0 2 normal 1 0");
  EXPECT_EQ(ids("-Jd 'first*'"), running.id);
  EXPECT_EQ(ids("-m west"), running.id);
  EXPECT_EQ(ids("-m east"), held);
  EXPECT_EQ(ids("-rusage mem"), held);
  EXPECT_EQ(ids("-pi"), held);
  EXPECT_EQ(ids("-pe"), "");
  EXPECT_THAT(ann.output("LSB_DISPLAY_YEAR=Y bhist -l -S .-1, " + held),
              ContainsRegex(":[0-9]{2} [0-9]{4}: Submitted from"));

  for (const char* command : {"bjobs -m nosuch", "bjobs -m 'west nosuch'", "bhist -m nosuch"})
    expectRefused(ann.run(command), "nosuch: Bad host name");
  expectRefused(ann.run("bjobs -app nosuch"), "nosuch: No such application");
  expectRefused(ann.run("bjobs -o a_later_field"), "not a valid field name");
  expectRefused(ann.run("bjobs -W -o id"), "-o cannot be used with -W");
  EXPECT_EQ(ann.output("bresume " + running.id), "Job <1> is being resumed\n");
  running.release();
  ann.await(running.id, "DONE west");
  EXPECT_EQ(ann.line("bhist -C .-1, | awk 'NR > 2 { print $1 }'"), running.id);
}

TEST_F(ListingOptions, QueuesAreChosenByUserAndHostAndLoadIsMeasured) {
  east.write("lsb.users",
             "Begin UserGroup\nGROUP_NAME GROUP_MEMBER USER_SHARES\n"
             "lab (daemon) ([daemon, 4])\nEnd UserGroup\n");
  east.append("lsb.queues", queueSection("lab_only", {"USERS = lab", "RUNLIMIT = 10 60"}));
  start();
  const auto queues = [&](const std::string& options) {
    return ann.line("bqueues -noheader -o queue_name " + options + " | sort | xargs");
  };
  EXPECT_EQ(queues("-u lab"), "away lab_only normal");
  EXPECT_EQ(queues("-u daemon"), "away lab_only normal");
  EXPECT_EQ(queues("-u bin"), "away normal");
  EXPECT_EQ(queues("-u all"), "away normal");
  EXPECT_EQ(queues("-m $(hostname -s)"), "lab_only normal");
  EXPECT_EQ(queues("-m west"), "away normal");
  expectRefused(ann.run("bqueues -m nosuch"), "nosuch: Bad host name");
  EXPECT_EQ(ann.line("LSB_BQUEUES_FORMAT='def_runlimit runlimit' bqueues -noheader lab_only"),
            "10.0 min 60.0 min");
  EXPECT_EQ(ann.output("bugroup -l"),
            "GROUP_NAME:  lab\nUSERS:       daemon\nSHARES:      [daemon, 4]\n");

  EXPECT_THAT(
      ann.line("lsload -w -noheader | xargs"),
      MatchesRegex("[^ ]+ ok ([0-9.]+ ){3}[0-9]+% [0-9.]+ [0-9]+ [0-9]+( [0-9.]+[KMGT]){3}"));
  EXPECT_THAT(ann.line("lsload -noheader -I r1m west | xargs"), MatchesRegex("[^ ]+@west ok -"));
  EXPECT_THAT(ann.output("bhosts -json -o 'status max' west"),
              AllOf(HasSubstr("\"HOSTS\":1,"), HasSubstr("\"MAX\":\"2\"")));
  EXPECT_THAT(ann.output("lsid ''"), HasSubstr("My cluster name is east"));
}

}  // namespace
}  // namespace ferry::test
