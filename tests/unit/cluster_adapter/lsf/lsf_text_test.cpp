// What the LSF adapter says to the site's commands, and how it reads what they print.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "cluster_adapter/lsf/host_table.h"
#include "cluster_adapter/lsf/job_list.h"
#include "cluster_adapter/lsf/job_table.h"
#include "cluster_adapter/lsf/submission.h"
#include "schema/bounds.h"

namespace ferry::lsf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t kGiB = bounds::kKiB * bounds::kMiB;

// The options after the four words that every job has, or the refusal.
std::string optionsFor(const JobClass& jobClass, const std::vector<std::string>& abilities = {},
                       std::optional<std::uint64_t> unitBytes = bounds::kMiB) try {
  std::optional<Units> units;
  if (unitBytes) units = {*unitBytes, *unitBytes, *unitBytes};
  const std::vector<std::string> words =
      bsubOptions({jobClass}, "tag", dialectOf(abilities), units);
  std::string text;
  for (std::size_t i = 4; i < words.size(); ++i) text += words[i] + '|';
  return text;
} catch (const std::runtime_error& error) {
  return error.what();
}

JobClass reserving(Per per, Span span = {}) {
  return {.tasks = 4, .requirement = {.usage = {{"mem", 512 * kThousand, per}}, .span = span}};
}

TEST(LsfSubmission, PutsTheAdministratorsOptionsFirst) {
  const JobClass jobClass{.project = "-q other",
                          .tasks = 2,
                          .requirement = {.hosts = {{"a", "", 2}, {}, {}}, .exclusive = true},
                          .limits = {Seconds(5401), Seconds(60), kGiB}};
  EXPECT_THAT(bsubOptions({jobClass, "long", {"-P", "lab"}}, "tag", {}, std::nullopt),
              ElementsAre("-P", "lab", "-J", "tag", "-o", "/dev/null", "-q", "long", "-n", "2",
                          "-R", "select[type == any]", "-m", "a+2 others", "-W", "91", "-x"));
}

TEST(LsfSubmission, WritesSizesInTheSitesUnitOrNotAtAll) {
  const JobClass jobClass = reserving(Per::Host);
  EXPECT_EQ(optionsFor(jobClass, {}, kGiB), "-n|4|-R|select[type == any] rusage[mem=0.50]|");
  EXPECT_EQ(optionsFor(jobClass, {}, bounds::kKiB),
            "-n|4|-R|select[type == any] rusage[mem=524288.00]|");
  EXPECT_THAT(optionsFor(jobClass, {}, std::nullopt), HasSubstr("BACKEND_ENVDIR"));
  const JobClass space{.tasks = 1, .requirement = {.usage = {{"tmp", 512 * kThousand, Per::Host}}}};
  EXPECT_THAT(optionsFor(space, {}, kGiB), HasSubstr("rusage[tmp=0.50]"));
}

TEST(LsfSubmission, ReservesTheSameAmountWithAndWithoutMethods) {
  EXPECT_EQ(optionsFor(reserving(Per::Task), {"methods"}),
            "-n|4|-R|select[type == any] rusage[mem=512.00/task]|");
  EXPECT_EQ(optionsFor(reserving(Per::Task, {SpanKind::OneHost})),
            "-n|4|-R|select[type == any] rusage[mem=2048.00] span[hosts=1]|");
  EXPECT_EQ(optionsFor(reserving(Per::Task), {"per_task"}),
            "-n|4|-R|select[type == any] rusage[mem=512.00]|");
  EXPECT_EQ(optionsFor(reserving(Per::Job), {"per_task"}),
            "-n|4|-R|select[type == any] rusage[mem=128.00]|");
  EXPECT_THAT(optionsFor(reserving(Per::Host), {"per_task"}), HasSubstr("rusage[mem/host]"));
}

// The job's -R on a relative whose lsf.conf has this unit.
std::string requirementOn(std::span<const HostClass> hosts, const JobClass& jobClass,
                          std::uint64_t unitBytes = bounds::kMiB) {
  const Units units = UnitSettings{.bytes = unitBytes}.units(false);
  const auto words = bsubOptions({jobClass}, "tag", {.relative = true}, units, hosts);
  return *(std::ranges::find(words, "-R") + 1);
}

TEST(LsfSubmission, ReservesOnEachHostWhatItsMostTasksNeed) {
  const std::vector<HostClass> hosts{{.hosts = 10, .slots = 8, .memoryBytes = 64 * kGiB}};
  const auto reserved = [&](std::uint32_t tasks, const char* resource, std::int64_t amount, Per per,
                            Span span = {}) {
    const std::string text = requirementOn(
        hosts, {.tasks = tasks,
                .requirement = {.usage = {{resource, amount * kThousand, per}}, .span = span}});
    return text.substr(text.find("rusage"));
  };
  EXPECT_EQ(reserved(2, "mem", 100, Per::Job), "rusage[mem=100.00]");
  EXPECT_EQ(reserved(2, "mem", 100, Per::Task), "rusage[mem=200.00]");
  EXPECT_EQ(reserved(32, "mem", 100, Per::Host), "rusage[mem=100.00]");
  EXPECT_EQ(reserved(32, "mem", 200'000, Per::Job), "rusage[mem=50000.00]");
  EXPECT_EQ(reserved(32, "tmp", 100, Per::Task), "rusage[tmp=800.00]");
  EXPECT_EQ(reserved(6, "mem", 300, Per::Job, {SpanKind::Tile, 2}),
            "rusage[mem=100.00] span[ptile=2]");
  // Eight of these tasks would need more than a host has.
  EXPECT_EQ(reserved(8, "mem", 20'000, Per::Task), "rusage[mem=60000.00] span[ptile=3]");
  EXPECT_EQ(reserved(2, "mem", 100'000, Per::Job), "rusage[mem=50000.00] span[ptile=1]");
  EXPECT_EQ(reserved(32, "licence", 4, Per::Job), "rusage[licence=4.00]");
  EXPECT_THAT(optionsFor({.tasks = 2, .requirement = {.usage = {{"licence", 1, Per::Task}}}}),
              HasSubstr("do not cover rusage[licence/task]"));
}

TEST(LsfSubmission, WritesSizesAsARelativeReadsThem) {
  using enum Operation;
  const JobClass jobClass{.tasks = 1,
                          .requirement = {.select = {{Name, 0, false, "maxmem"},
                                                     {Number, 4000 * kThousand, true},
                                                     {Greater},
                                                     {Name, 0, false, "tmp"},
                                                     {Number, 2000 * kThousand, true},
                                                     {Greater},
                                                     {And}},
                                          .usage = {{"tmp", 1500 * kThousand, Per::Job}}}};
  EXPECT_EQ(requirementOn({}, jobClass, kGiB),
            "select[maxmem > 4000 && tmp > 2 && type == any] rusage[tmp=1.50]");
  EXPECT_EQ(requirementOn({}, jobClass, bounds::kKiB),
            "select[maxmem > 4000 && tmp > 2000 && type == any] rusage[tmp=1500.00]");
  EXPECT_EQ(UnitSettings{.bytes = kGiB}.units(false).memoryLimit, kGiB);
}

TEST(LsfSubmission, UsesIbmsOwnWordsOnlyWhereTheyAreTurnedOn) {
  JobClass jobClass{.tasks = 4,
                    .requirement = {.same = {"model"},
                                    .span = {SpanKind::Stripe, 2},
                                    .hosts = {{.host = "a", .first = true}, {"b"}}}};
  EXPECT_EQ(optionsFor(jobClass, {"lsf10"}),
            "-n|4|-R|select[type == any] span[stripe=2] same[model]|-m|a! b|-rn|");
  EXPECT_THAT(optionsFor(jobClass), HasSubstr("same[model]"));
  jobClass.tasks = 1;
  EXPECT_EQ(optionsFor(jobClass), "-n|1|-R|select[type == any] span[hosts=1]|-m|a|");

  const JobClass gpu{.tasks = 1, .requirement = {.gpu = GpuRequest{2, Per::Task}}};
  EXPECT_THAT(optionsFor(gpu, {"lsf10"}), HasSubstr("do not cover -gpu"));
  EXPECT_EQ(optionsFor(gpu, {"gpu"}),
            "-n|1|-R|select[type == any]|-gpu|num=2/task:mode=shared:mps=no:j_exclusive=no|");
}

TEST(LsfSubmission, AllowsAnyTypeUnlessTheJobNamesOne) {
  using enum Operation;
  const auto selecting = [](std::vector<SelectStep> select) {
    return optionsFor({.tasks = 1, .requirement = {.select = std::move(select)}});
  };
  EXPECT_EQ(selecting({{Name, 0, false, "a"}, {Name, 0, false, "b"}, {Or}}),
            "-n|1|-R|select[(a || b) && type == any]|");
  EXPECT_EQ(selecting({{Name, 0, false, "type"}, {Text, 0, false, "ARM"}, {NotEqual}}),
            "-n|1|-R|select[type != ARM]|");
}

TEST(LsfSubmission, PassesLimitsRoundedUpAndCpuTimeOnlyWhereThatIsTurnedOn) {
  const JobClass jobClass{.tasks = 1, .limits = {.cpuTime = Seconds(61), .memoryBytes = kGiB + 1}};
  EXPECT_EQ(optionsFor(jobClass, {"limits"}, kGiB), "-n|1|-R|select[type == any]|-M|2|-c|2|");
  EXPECT_EQ(optionsFor(jobClass, {"lsf10"}), "-n|1|-R|select[type == any]|-M|1025|-rn|");
  EXPECT_EQ(optionsFor({.tasks = 1}, {"limits"}, std::nullopt), "-n|1|-R|select[type == any]|");
  EXPECT_THAT(optionsFor(jobClass, {"limits"}, std::nullopt), HasSubstr("BACKEND_ENVDIR"));
}

TEST(LsfSubmission, RefusesNamesThatLsfWouldReadAsMore) {
  for (const char* name : {"a b", "-q", "a] rusage[x=1", "a'", "a\nb"}) {
    EXPECT_THAT(optionsFor({.tasks = 1, .requirement = {.hosts = {{name}}}}), HasSubstr("cannot"));
    EXPECT_THAT(optionsFor({.tasks = 1, .requirement = {.order = {{name}}}}), HasSubstr("cannot"));
  }
}

TEST(LsfSubmission, IsSureOfARefusalOnlyIfItKnowsTheCause) {
  const auto stateAfter = [](std::optional<int> exitCode, const char* out, const char* err) {
    return submissionOf({"bsub", exitCode, out, err}).state;
  };
  EXPECT_EQ(submissionOf({"bsub", 0, "Job <x>\r\nJob <12> is submitted to queue <q>.\n"}).backendId,
            "12");
  EXPECT_EQ(stateAfter(255, "", "q: No such queue. Job not submitted.\n"), BackendState::Absent);
  EXPECT_EQ(stateAfter(255, "", "End of file. Job not submitted.\n"), BackendState::Unknown);
  for (const char* cause : {"Queue does not have enough per-user job slots",
                            "Queue does not have enough per-host job slots",
                            "Cannot exceed queue's resource reservation", "Bad resource name",
                            "Root job submission is disabled"}) {
    EXPECT_EQ(stateAfter(255, "", fmt::format("{}. Job not submitted.\n", cause).c_str()),
              BackendState::Absent)
        << cause;
  }
  EXPECT_EQ(stateAfter(255, "", "Connection refused by server. Job not submitted.\n"),
            BackendState::Unknown);
  EXPECT_EQ(stateAfter(0, "", ""), BackendState::Unknown);
  EXPECT_EQ(stateAfter(std::nullopt, "", "no answer"), BackendState::Unknown);
}

TEST(LsfJobList, KnowsARenamedJobOnlyByItsCommand) {
  const auto runs = [](int exitCode, const char* out, const char* err = "") {
    return runsAttempt({"bjobs", exitCode, out, err}, "7", "e.f.1.0.1");
  };
  EXPECT_EQ(runs(0, "\nJob <7>, Command <#!/bin/sh;exec r /s/5/e.f.\n      1.0.1>\n"), true);
  EXPECT_EQ(runs(0, "\nJob <7>, Command <#!/bin/sh;exec r /s/5/e.f.1.0.12>\n"), false);
  EXPECT_EQ(runs(255, "", "Job <7> is not found\n"), false);
  EXPECT_EQ(runs(255, "", "LSF is down\n"), std::nullopt);
}

TEST(LsfJobList, IsWholeOrNothing) {
  const auto rows = [](int exitCode, const char* out) { return rowsOf({"bjobs", exitCode, out}); };
  EXPECT_TRUE(rows(0, R"({"COMMAND":"bjobs","JOBS":0,"RECORDS":[]})").value().empty());
  EXPECT_FALSE(rows(255, R"({"COMMAND":"bjobs","JOBS":0,"RECORDS":[]})"));
  for (const char* out : {"", "{}", "[{}]", R"({"JOBS":1,"RECORDS":[]})", R"({"JOBS":"0"})",
                          R"({"JOBS":1,"RECORDS":[{"JOBID":"9","ERROR":"not found"}]})"}) {
    EXPECT_FALSE(rows(0, out)) << out;
  }
  for (const int exitCode : {0, 254, 255})
    EXPECT_TRUE(saysNoJobs({"bjobs", exitCode, "", "No job found\n"}));
  EXPECT_FALSE(saysNoJobs({"bjobs", 254, "", ""}));
}

TEST(LsfJobList, SurvivesNamesThatAreNotEscapedButNoCut) {
  const auto record = [](const std::string& id, const std::string& name) {
    return "  {\n  \"JOBID\":\"" + id + "\",\n  \"STAT\":\"RUN\",\n  \"USER\":\"ann\",\n" +
           "  \"EXEC_HOST\":\"\",\n  \"JOB_NAME\":\"" + name + "\"\n  }";
  };
  for (const char* name : {"a\\q", "a\\", "say \"hi\"", "\\u12", "a\\\n\"b\",c", "\"}]}"}) {
    const std::string list = "{\n \"COMMAND\":\"bjobs\",\n \"JOBS\":2,\n \"RECORDS\":[\n" +
                             record("1", name) + ",\n" + record("2", "east.0.1.0.1") + "\n ]\n}";
    const auto rows = rowsOf({"bjobs", 0, list});
    ASSERT_TRUE(rows) << name;
    EXPECT_THAT(*rows, ElementsAre(testing::Field(&JobRow::name, "east.0.1.0.1")));
    for (std::size_t size = 0; size < list.size(); ++size)
      EXPECT_FALSE(rowsOf({"bjobs", 0, list.substr(0, size)})) << name << size;
  }
}

constexpr std::string_view kTableHeading =
    "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME\n";

std::string tagNumber(std::size_t number) {
  return fmt::format("lab.north.000000000000beef.{}.0.1", number);
}

std::string tableRow(std::size_t id, const char* user, const char* state, const char* hosts,
                     const std::string& name) {
  return fmt::format("{:<7} {:<7} {:<5} short      gate        {:<11} {:<10} Feb  3 09:15\n", id,
                     user, state, hosts, name);
}

TEST(LsfJobTable, HasTheRowsWithATagOrAKnownId) {
  const std::string table = std::string(kTableHeading) +
                            tableRow(11, "a_very_long_name", "RUN", "c1:c1:c2", tagNumber(1)) +
                            tableRow(12, "ann", "EXIT", "   -", tagNumber(2)) +
                            tableRow(13, "ann", "PEND", "", tagNumber(3)) +
                            tableRow(14, "ann", "RUN", "4*c1", "new name\nin two lines") +
                            tableRow(15, "eve", "RUN", "c1", "python a.b.c.d.e") +
                            tableRow(0, "eve", "RUN", "c1", tagNumber(4));
  const auto rows = tableRowsOf({"bjobs", 0, table}, {{"14", {}}}).value();
  std::vector<std::string> found;
  for (const JobRow& row : rows)
    found.push_back(
        fmt::format("{} {} {} {} {}", row.id, row.user, row.state, row.dispatched, row.name));
  EXPECT_THAT(found, ElementsAre("11 a_very_long_name RUN true " + tagNumber(1),
                                 "12 ann EXIT false " + tagNumber(2),
                                 "13 ann PEND false " + tagNumber(3), "14 ann RUN true new"));

  EXPECT_FALSE(tableRowsOf({"bjobs", 255, table}, {}));
  for (const std::string& broken : {table.substr(0, table.size() - 1), table.substr(1),
                                    std::string(kTableHeading), std::string()})
    EXPECT_FALSE(tableRowsOf({"bjobs", 0, broken}, {})) << broken;
  EXPECT_TRUE(tableRowsOf({"bjobs", 254, "", "No job found\n"}, {}).value().empty());
  EXPECT_FALSE(tableRowsOf({"bjobs", 255, "", "Connection refused by server\n"}, {}));
}

TEST(LsfJobTable, NeedsASecondLookOnlyForUsersWithDoubtfulRows) {
  constexpr std::size_t kJobs = 10'000;
  std::string table(kTableHeading);
  KnownJobs known;
  for (std::size_t id = 1; id <= kJobs; ++id) {
    table += tableRow(id, id == 1 ? "bob" : "ann", "RUN", "c1", tagNumber(id));
    known[std::to_string(id)] = {tagNumber(id)};
  }
  table += tableRow(1, "bob", "EXIT", "-", tagNumber(1)) +
           tableRow(kJobs + 1, "cat", "PEND", "-", tagNumber(kJobs + 1)) +
           tableRow(kJobs + 2, "ann", "DONE", "c1", tagNumber(kJobs + 2));
  auto rows = tableRowsOf({"bjobs", 0, table}, known).value();
  EXPECT_THAT(removeDoubtfulRows(rows, known), ElementsAre("bob", "cat"));
  EXPECT_EQ(rows.size(), kJobs - 1);
}

TEST(LsfHosts, AreAllReadAtALargeSite) {
  constexpr std::size_t kHosts = 13'000;
  constexpr std::size_t kGpus = 8;
  std::string facts = "HOST_NAME type model cpuf ncpus maxmem maxswp server RESOURCES\n";
  std::string gpus = "HOST_NAME GPU_ID MODEL MUSED MRSV NJOBS RUN SUSP RSV\n";
  std::string slots = "HOST_NAME STATUS JL/U MAX NJOBS RUN SSUSP USUSP RSV\n";
  for (std::size_t host = 0; host < kHosts; ++host) {
    facts += fmt::format("g{} X86_64 M 1.0 64 512G - Yes ()\n", host);
    slots += fmt::format("g{} ok - 64 0 0 0 0 0\n", host);
    for (std::size_t gpu = 0; gpu < kGpus; ++gpu)
      gpus +=
          fmt::format("{} {} A100 0M 0M 0 0 0 0\n", gpu == 0 ? fmt::format("g{}", host) : "", gpu);
  }
  HostTable table;
  ASSERT_TRUE(table.readFacts(facts));
  table.readGpus(gpus);
  const auto classes = table.classes(slots).value();
  ASSERT_EQ(classes.size(), 1U);
  EXPECT_EQ(classes[0].hosts, kHosts);
  EXPECT_EQ(classes[0].freeGpus, kGpus);
}

TEST(LsfJobList, TellsWhoEndedAJobOnceItsExitHasLasted) {
  const std::vector<JobRow> rows{{.id = "1", .state = "EXIT"},
                                 {.id = "2", .state = "EXIT", .dispatched = true},
                                 {"3", "EXIT", "", "", true, "", "TERM_ADMIN: job killed by root"},
                                 {.id = "4", .state = "UNKWN"},
                                 {.id = "5", .state = "PSUSP"},
                                 {.id = "6", .state = "PEND", .pendReason = " Job slot limit; "}};
  JobStates states;
  EXPECT_EQ(states.read(rows, SteadyTime(), Seconds(5))[0].state, BackendState::Active);
  const auto jobs = states.read(rows, SteadyTime(Seconds(6)), Seconds(5));
  std::vector<BackendState> found;
  for (const ListedJob& job : jobs) found.push_back(job.state);
  using enum BackendState;
  EXPECT_THAT(found, ElementsAre(Cancelled, Absent, Cancelled, Active, Pending, Pending));
  EXPECT_THAT(jobs[2].reason, HasSubstr("TERM_ADMIN"));
  EXPECT_EQ(jobs[5].reason, "Job slot limit");
}

TEST(LsfHosts, KeepTheirSizeWhenTheyAreDown) {
  const std::string heading = "HOST_NAME type model cpuf ncpus maxmem maxswp server RESOURCES\r\n";
  HostTable table;
  EXPECT_FALSE(table.readFacts(""));
  EXPECT_TRUE(table.readFacts(heading + "a X86_64 M 60.0 8 1.5G - Yes (ssd)\r\n"));
  EXPECT_TRUE(table.readFacts(heading + "a UNKNOWN UNKNOWN 1.0 - - - Yes (ssd)\r\n"));
  EXPECT_FALSE(table.classes("LSF is down\n"));
  const auto hosts = table
                         .classes(
                             "HOST_NAME STATUS JL/U MAX NJOBS RUN SSUSP USUSP RSV\n"
                             "a unavail - - 0 0 0 0 0\nb closed_Adm - 4 0 0 0 0 0\n"
                             "c closed_Excl - 4 1 1 0 0 0\nd ok - 2 3 3 0 0 0\n")
                         .value();
  ASSERT_EQ(hosts.size(), 4U);
  EXPECT_EQ(hosts[0].state, HostState::Unavailable);
  EXPECT_EQ(hosts[0].slots, 8U);
  EXPECT_EQ(hosts[0].memoryBytes, 1536 * bounds::kMiB);
  EXPECT_EQ(hosts[1].state, HostState::Closed);
  EXPECT_EQ(hosts[2].state, HostState::Open);
  for (const HostClass& alike : hosts) EXPECT_EQ(alike.freeSlots, 0U) << alike.names;
}

}  // namespace
}  // namespace ferry::lsf
