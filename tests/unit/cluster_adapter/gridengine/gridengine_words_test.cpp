// The words that qsub is given, and the reading of what Grid Engine's commands print.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cluster_adapter/gridengine/job_history.h"
#include "cluster_adapter/gridengine/qsub_options.h"
#include "schema/bounds.h"

namespace ferry::gridengine {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::uint64_t kGibibyte = 1024 * bounds::kMiB;

constexpr std::string_view kFullListing = R"(<?xml version='1.0'?>
<job_info xmlns:xsd="qstat.xsd">
  <queue_info>
    <Queue-List>
      <name>long@n1</name><slots_used>3</slots_used><slots_total>8</slots_total>
      <resource name="mem_free" type="hl">10.100G</resource>
      <resource name="mem_total" type="hl">16.000G</resource>
      <resource name="slots" type="hc">4</resource>
      <resource name="s_rt" type="qf">infinity</resource>
      <resource name="h_rt" type="qf">2:00:00:00</resource>
      <job_list state="running">
        <JB_job_number>7</JB_job_number><JB_name>ferry.9east.1</JB_name>
        <JB_owner>ann</JB_owner><state>r</state>
      </job_list>
    </Queue-List>
    <Queue-List>
      <name>short@n1</name><slots_used>2</slots_used><slots_total>4</slots_total><state>d</state>
      <resource name="mem_total" type="hl">16.000G</resource>
      <resource name="s_rt" type="qf">00:10:00</resource>
      <resource name="h_rt" type="qf">00:15:00</resource>
    </Queue-List>
    <Queue-List>
      <name>long@n2</name><slots_used>0</slots_used><slots_total>8</slots_total><state>au</state>
      <resource name="h_rt" type="qf">01:00:00</resource>
    </Queue-List>
  </queue_info>
  <job_info>
    <job_list state="pending">
      <JB_job_number>8</JB_job_number><JB_name>&lt;state&gt;r</JB_name>
      <JB_owner>bob</JB_owner><state>hqw</state>
    </job_list>
  </job_info>
</job_info>
)";

Cell sampleCell() {
  const auto environment = [](std::string_view name, std::string_view rule, std::string_view at) {
    return parallelEnvironmentOf(
        fmt::format("pe_name {}\nallocation_rule  {}\ncontrol_slaves TRUE\n", name, rule), at);
  };
  return {.environments = {environment("pairs", "2", "long@n1\nlong@n2\n"),
                           environment("smp", "$pe_slots", "long@n1\nshort@n1\n"),
                           environment("wide-a", "$fill_up", "long@n1\n"),
                           environment("wide-b", "$round_robin", "long@n2\n")},
          .instances = listingOf(kFullListing).value().instances};
}

// The words, each between spaces, or the refusal.
std::string qsubLine(const Demand& demand, const Cell& cell = sampleCell()) try {
  return fmt::format(" {} ", fmt::join(qsubOptions(demand, "9east.1", cell), " "));
} catch (const std::runtime_error& error) {
  return error.what();
}

Demand demandOfTasks(std::uint32_t tasks, Span span = {}, std::vector<std::string> options = {}) {
  return {.jobClass = {.tasks = tasks, .requirement = {.span = span}},
          .options = std::move(options)};
}

TEST(GridEngineWords, APlainJobHasNoDefaultsAndIsNeverRerun) {
  EXPECT_EQ(qsubLine(demandOfTasks(1), {.instances = {{.queue = "all.q", .host = "n1"}}}),
            " -clear -m n -w e -N ferry.9east.1 -ac ferry=9east.1 -terse -notify -r n -b n -now n "
            "-S /bin/sh -wd / -j y -o /dev/null ");
}

TEST(GridEngineWords, TheSpanAndTheQueueChooseTheParallelEnvironment) {
  EXPECT_THAT(qsubLine(demandOfTasks(4)), HasSubstr(" -pe wide-a 4 "));
  EXPECT_THAT(qsubLine(demandOfTasks(4, {SpanKind::OneHost})), HasSubstr(" -pe smp 4 "));
  EXPECT_THAT(qsubLine(demandOfTasks(4, {SpanKind::Tile, 2})), HasSubstr(" -pe pairs 4 "));
  EXPECT_THAT(qsubLine(demandOfTasks(3, {SpanKind::Tile, 8})), HasSubstr(" -pe smp 3 "));
  EXPECT_EQ(qsubLine(demandOfTasks(5, {SpanKind::Tile, 2})),
            "no parallel environment of the Grid Engine queue gives 5 slots with 2 on a host");
  Demand inShort = demandOfTasks(4);
  inShort.backendQueue = "short";
  EXPECT_THAT(qsubLine(inShort), HasSubstr(" -q short -pe smp 4 "));
}

TEST(GridEngineWords, ASiteMayNameItsParallelEnvironments) {
  const std::vector<std::string> named{"-pe", "wide-*", "-P", "lab", "-pe", "smp"};
  EXPECT_THAT(qsubLine(demandOfTasks(4, {}, named)), HasSubstr(" -P lab -pe wide-* 4 "));
  EXPECT_THAT(qsubLine(demandOfTasks(4, {SpanKind::OneHost}, named)), HasSubstr(" -pe smp 4 "));
  EXPECT_THAT(qsubLine(demandOfTasks(1, {}, named)), Not(HasSubstr("-pe")));
  EXPECT_THAT(qsubLine(demandOfTasks(4, {SpanKind::OneHost}, {"-pe", "*"})),
              HasSubstr("that BACKEND_OPTIONS names"));
}

TEST(GridEngineWords, OptionsThatAreFerrysAreRefusedByName) {
  const auto with = [](std::vector<std::string> options) {
    return qsubLine(demandOfTasks(1, {}, std::move(options)));
  };
  EXPECT_EQ(with({"-q", "long"}), "BACKEND_OPTIONS cannot have -q; use BACKEND_QUEUE");
  EXPECT_EQ(with({"-r", "y"}), "BACKEND_OPTIONS cannot have -r");
  EXPECT_THAT(with({"-pe", "smp", "4"}), HasSubstr("no number of slots"));
  EXPECT_THAT(with({"-pe"}), HasSubstr("takes a name"));
  // A project may have any name.
  EXPECT_THAT(with({"-P", "-pe", "-A", "-q"}), HasSubstr(" -P -pe -A -q "));
}

TEST(GridEngineWords, HostsBecomeQueueInstances) {
  Demand demand = demandOfTasks(1);
  demand.excludedHosts = "n2";
  EXPECT_THAT(qsubLine(demand), HasSubstr(" e -q long@n1 -q short@n1 -v "));
  demand.backendQueue = "long";
  demand.excludedHosts = "";
  demand.chosenHosts = "n2";
  EXPECT_THAT(qsubLine(demand), HasSubstr(" e -q long@n2 -v "));
  demand.backendQueue = "short";
  EXPECT_EQ(qsubLine(demand), "Grid Engine has no queue on the job's hosts");
}

TEST(GridEngineWords, MemoryIsAskedForInTheSitesConsumables) {
  Demand demand = demandOfTasks(4, {SpanKind::OneHost});
  demand.jobClass.limits.memoryBytes = 8 * kGibibyte;
  Cell cell = sampleCell();
  EXPECT_THAT(qsubLine(demand, cell), Not(HasSubstr("mem")));
  cell.memory = memoryConsumablesOf(
      "#name shortcut type relop requestable consumable default urgency\n"
      "h_vmem h_vmem MEMORY <= YES YES 2G 0\nmem_free mf MEMORY <= YES NO 0 0\n"
      "slots s INT <= YES YES 1 1000\nvirtual_free vf MEMORY <= FORCED JOB 0 0\n");
  EXPECT_THAT(qsubLine(demand, cell), HasSubstr(" -w e -l h_vmem=2048M -l virtual_free=8192M "));
  demand.jobClass.requirement.usage = {{"mem", 1001 * kThousand, Per::Job}};
  EXPECT_THAT(qsubLine(demand, cell), HasSubstr(" -l h_vmem=251M -l virtual_free=1001M "));
  demand.jobClass.requirement.usage = {{"mem", 100 * kThousand, Per::Task}};
  EXPECT_THAT(qsubLine(demand, cell), HasSubstr(" -l h_vmem=100M -l virtual_free=400M "));
  EXPECT_THAT(qsubLine(demand), AllOf(HasSubstr(" -l mem_free=400M "), Not(HasSubstr(" -w e "))));
}

TEST(GridEngineWords, TheRunnerLearnsOfALimitThatTheJobDidNotAskFor) {
  Demand demand = demandOfTasks(1);
  EXPECT_THAT(qsubLine(demand), HasSubstr(" -v FERRY_BACKEND_RUNLIMIT=172800 "));
  demand.options = {"-l", "arch=lx-amd64,h_rt=1::"};
  EXPECT_THAT(qsubLine(demand), HasSubstr(" -v FERRY_BACKEND_RUNLIMIT=3600 "));
  demand.jobClass.limits.runTime = Seconds(90);
  EXPECT_THAT(qsubLine(demand), HasSubstr(",h_rt=1:: -l h_rt=90 -l s_rt=90 -N "));
  demand.backendQueue = "long";
  EXPECT_THAT(qsubLine(demand), HasSubstr(" -l h_rt=90 -N "));
}

TEST(GridEngineReplies, OnlyAClearRefusalMeansThatThereIsNoJob) {
  const auto reply = [](std::optional<int> exitCode, std::string out, std::string err) {
    return submissionOf({"qsub", exitCode, std::move(out), std::move(err)});
  };
  EXPECT_EQ(reply(0, "verified 2 things\n41\n", "").backendId, "41");
  EXPECT_EQ(reply(0, "", "").state, BackendState::Unknown);
  EXPECT_EQ(reply({}, "", "no answer in 30 s").state, BackendState::Unknown);
  EXPECT_EQ(reply(1, "", "failed receiving gdi request response").state, BackendState::Unknown);
  EXPECT_THAT(reply(25, "", "only 2 jobs are allowed").reason, HasSubstr("not accepted for now"));
  const BackendStatus refused = reply(1, "", "no suitable queues\n");
  EXPECT_EQ(refused.state, BackendState::Absent);
  EXPECT_EQ(refused.reason, "qsub: no suitable queues");
}

TEST(GridEngineReplies, QueuesOnOneHostShareItsSlots) {
  const BackendCapacity capacity = sampleCell().capacity();
  const auto summary = [](const std::vector<HostClass>& hosts) {
    std::vector<std::tuple<std::string, HostState, std::uint32_t, std::uint32_t>> rows;
    for (const HostClass& one : hosts)
      rows.emplace_back(one.names, one.state, one.slots, one.freeSlots);
    return rows;
  };
  EXPECT_THAT(summary(capacity.hosts),
              ElementsAre(std::tuple("n1", HostState::Open, 8U, 3U),
                          std::tuple("n2", HostState::Unavailable, 8U, 0U)));
  EXPECT_EQ(capacity.hosts.at(0).memoryBytes, 16 * kGibibyte);
  ASSERT_EQ(capacity.queues.size(), 3U);
  EXPECT_EQ(capacity.queues[0].name, capacity.defaultQueue);
  EXPECT_EQ(capacity.queues[1].hosts.at(0).freeMemoryBytes, 10 * kGibibyte);
  EXPECT_EQ(capacity.queues[1].maxRunTime, std::chrono::days(2));
  EXPECT_EQ(capacity.queues[2].maxRunTime, std::chrono::minutes(10));
  EXPECT_THAT(summary(capacity.queues[2].hosts),
              ElementsAre(std::tuple("n1", HostState::Closed, 4U, 0U)));
  EXPECT_THAT(capacity.abilities, Contains("span[ptile]"));
  EXPECT_THAT(Cell().capacity().abilities, Not(Contains("span[ptile]")));
}

TEST(GridEngineReplies, AListThatMayBeIncompleteIsNoList) {
  const JobRows jobs = listingOf(kFullListing).value().jobs;
  EXPECT_EQ(jobs.at("7").tag, "9east.1");
  EXPECT_EQ(jobs.at("8").tag + jobs.at("8").state, "hqw");
  constexpr std::string_view kAway =
      "<comunication_error><AN_status>11</AN_status></comunication_error>";
  for (const std::string_view text :
       {std::string_view(), kAway, kFullListing.substr(0, kFullListing.find("<JB_owner>bob"))}) {
    EXPECT_FALSE(listingOf(text)) << text;
    EXPECT_FALSE(detailsOf(text)) << text;
  }
  EXPECT_FALSE(listingOf("<job_info><cluster_queue_summary/></job_info>"));
  EXPECT_THAT(detailsOf("<unknown_jobs ><ST_name>9</ST_name></unknown_jobs>\n").value(), IsEmpty());
}

TEST(GridEngineReplies, DetailsHoldTheTagAndTheError) {
  const JobDetailsById details = detailsOf(R"(<detailed_job_info><djob_info>
    <element><JB_job_number>3</JB_job_number>
      <JB_env_list><VA_variable>ferry</VA_variable><VA_value>no</VA_value></JB_env_list></element>
    <element><JB_job_number>4</JB_job_number>
      <JB_context><VA_variable>a</VA_variable><VA_value>b</VA_value>
        <VA_variable>ferry</VA_variable><VA_value>east.1</VA_value></JB_context>
      <QIM_message>can&apos;t chdir</QIM_message></element>
    </djob_info></detailed_job_info>)")
                                     .value();
  EXPECT_EQ(details.at("3").tag + details.at("3").error, "");
  EXPECT_EQ(details.at("4").tag, "east.1");
  EXPECT_EQ(details.at("4").error, "can't chdir");
}

class GridEngineHistory : public testing::Test {
 protected:
  // One poll, in which ann's job 5 with the tag `t` is known.
  std::vector<ListedJob> poll(JobRows listed, JobRows finished = {}, JobDetailsById details = {}) {
    return history.update({{{"5", {"t", {.name = "ann"}}}},
                           std::move(listed),
                           std::move(finished),
                           std::move(details)});
  }
  static JobRows job(std::string state) { return {{"5", {"t", "ann", std::move(state)}}}; }

  JobHistory history;
};

TEST_F(GridEngineHistory, ReadsTheStateLetters) {
  for (const char* state : {"qw", "hqw", "Rq"})
    EXPECT_EQ(poll(job(state)).at(0).state, BackendState::Pending) << state;
  for (const char* state : {"r", "t", "dr", "hr", "s", "S", "T"}) {
    const ListedJob row = poll(job(state)).at(0);
    EXPECT_EQ(row.state, BackendState::Active) << state;
    EXPECT_EQ(row.suspended, std::string_view("sST").find(state) != std::string_view::npos);
  }
}

TEST_F(GridEngineHistory, AJobIsInTransitOnlyWhileItsHostAnswers) {
  const auto inTransit = [&](std::string_view hostState, std::string_view jobState) {
    const std::string xml = fmt::format(
        "<job_info><queue_info><Queue-List><name>q@n1</name><state>{}</state><job_list>"
        "<JB_job_number>5</JB_job_number><JB_name>ferry.t</JB_name><JB_owner>ann</JB_owner>"
        "<state>{}</state></job_list></Queue-List></queue_info></job_info>",
        hostState, jobState);
    return poll(listingOf(xml).value().jobs).at(0).inTransit;
  };
  EXPECT_TRUE(inTransit("", "t"));
  EXPECT_TRUE(inTransit("d", "dt"));
  EXPECT_FALSE(inTransit("au", "t"));
  EXPECT_FALSE(inTransit("", "r"));
}

TEST_F(GridEngineHistory, AJobIsCancelledOnlyIfItIsListedAsFinished) {
  EXPECT_THAT(poll({}), IsEmpty());
  EXPECT_THAT(poll({}, {{"5", {"other", "ann", "z"}}}), IsEmpty());
  EXPECT_THAT(poll({}, {{"5", {"t", "bob", "z"}}}), IsEmpty());
  EXPECT_EQ(poll({}, job("z")).at(0).state, BackendState::Cancelled);
  poll(job("t"));
  const ListedJob dropped = poll({}, job("z")).at(0);
  EXPECT_EQ(dropped.state, BackendState::Absent);
  EXPECT_TRUE(dropped.cancelled);
}

TEST_F(GridEngineHistory, AJobThatIsRenamedOrFilteredOutIsNotAbsent) {
  const JobDetailsById ours{{"5", {"t", ""}}};
  EXPECT_EQ(poll({}, {}, ours).at(0).state, BackendState::Unknown);
  EXPECT_EQ(poll({{"5", {"", "ann", "r"}}}, {}, ours).at(0).tag, "t");
  EXPECT_TRUE(history.isRenamed("5"));
  EXPECT_THAT(poll({{"5", {"", "ann", "r"}}}, {}, {{"5", {}}}), IsEmpty());
}

TEST_F(GridEngineHistory, AJobInErrorIsDeletedUnlessACopyRuns) {
  JobRows both = job("Eqw");
  both["4"] = {"t", "ann", "r"};
  poll(both);
  EXPECT_THAT(history.failed(), IsEmpty());
  EXPECT_EQ(poll(job("Eqw"), {}, {{"5", {"t", "no such user"}}}).at(0).state,
            BackendState::Pending);
  EXPECT_TRUE(history.failed().contains("5"));
  const ListedJob deleted = poll({}, job("z")).at(0);
  EXPECT_EQ(deleted.state, BackendState::Absent);
  EXPECT_EQ(deleted.reason, "Grid Engine job 5 failed: no such user");
}

}  // namespace
}  // namespace ferry::gridengine
