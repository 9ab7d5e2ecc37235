#include "gateway/policy/admission/resolution.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <csignal>
#include <functional>

#include "gateway/policy/admission/admission.h"
#include "gateway/policy/admission/amendment.h"
#include "gateway/policy/admission/run_setup.h"
#include "gateway/policy/admission/soundness.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/words.h"
#include "schema/logic/abilities.h"
#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

using std::chrono::minutes;
using testing::HasSubstr;
using Words = std::vector<std::string>;
using Change = std::function<void(Submit&)>;

constexpr std::uint64_t kMiB = bounds::kMiB;

StatedRequirement stated(const std::string& text) { return syntax::parseRequirement(text, {}); }

// East, with the peer west, the queue q and the application p. No unit is set.
class Resolving : public testing::Test {
 protected:
  Resolving() { config.peers["west"].cluster = "west"; }

  // `change` stands for a client that fills the typed values itself.
  [[nodiscard]] JobClass resolve(const Words& words, const Change& change = {}) const {
    syntax::ParsedSubmission submission;
    submission.apply(syntax::parseArguments(syntax::kSubmitOptions, words).options);
    Submit& submit = submission.request;
    if (change) change(submit);
    checkStatedValuesAreSound(submit);
    JobClass jobClass{.tasks = submit.tasks, .maxTasks = submit.resources.maxTasks};
    Resolution(config, submit).resolve(queue, jobClass);
    return jobClass;
  }

  // The requirement in words, or why the job is refused.
  [[nodiscard]] std::string outcome(const Words& words, const Change& change = {}) const try {
    const Requirement requirement = resolve(words, change).requirement;
    return requirementText(requirement) + gpuText(requirement.gpu) +
           hostChoicesText(requirement.hosts);
  } catch (const syntax::Error& error) {
    return error.what();
  }

  Config config{.cluster = "east"};
  QueueConfig queue{.name = "q"};
  ResourceRules& application = config.resources.applications["p"];
};

TEST_F(Resolving, AJobThatAsksForNothingGetsPlainJobClass) {
  config.resources.memoryRule = MemoryRule::PerJob;
  config.resources.gpu.count = 2;
  queue.resources.requirement = stated("type==any rusage[mem=0]");
  queue.resources.gpu.mps = true;
  EXPECT_EQ(resolve({}), JobClass{.tasks = 1});
}

TEST_F(Resolving, ATaskOfSeveralSlotsStaysOnOneHostAndKeepsItsAmounts) {
  const auto wide = [&](Words words) {
    words.insert(words.end(), {"-R", "affinity[core(2)*2:distribute=pack]"});
    return std::to_string(resolve(words).tasks) + " " + outcome(words);
  };
  EXPECT_EQ(wide({}), "4 span[hosts=1]");
  EXPECT_EQ(wide({"-n", "3", "-R", "rusage[mem=100/task]"}),
            "12 rusage[mem=300.00/job] span[block=4]");
  EXPECT_EQ(wide({"-n", "2,3", "-R", "rusage[mem=100/task]"}),
            "8 rusage[mem=25.00/task] span[block=4]");
  EXPECT_EQ(wide({"-n", "5", "-R", "span[ptile=2]"}), "20 span[ptile=8]");
  EXPECT_EQ(resolve({"-n", "2", "-R", "affinity[core(1)]"}), JobClass{.tasks = 2});
  EXPECT_THAT(outcome({"-n", "2", "-R", "span[stripe] affinity[core(2)]"}),
              HasSubstr("with several slots for each task is not supported"));
  EXPECT_THAT(outcome({"-n", "9999999", "-R", "affinity[core(999)]"}),
              HasSubstr("Too many processors requested"));
  const JobClass typed = resolve({"-n", "2", "-gpu", "num=1/task"},
                                 [](Submit& submit) { submit.resources.slotsPerTask = 3; });
  EXPECT_EQ(typed.tasks, 6U);
  EXPECT_EQ(tasksIn(typed.requirement, typed.tasks), 2U);
}

TEST_F(Resolving, WholeHostsShareTheTasksOrAreFilled) {
  EXPECT_EQ(outcome({"-nnodes", "2"}), "q: Queue does not accept EXCLUSIVE jobs");
  queue.allowsExclusive = true;
  const auto layoutOf = [&](const Words& words) {
    const JobClass jobClass = resolve(words);
    EXPECT_TRUE(jobClass.requirement.exclusive);
    return std::to_string(jobClass.tasks) + (jobClass.requirement.fillsHosts ? "+ " : " ") +
           outcome(words);
  };
  EXPECT_EQ(layoutOf({"-nnodes", "3"}), "3+ span[ptile=1]");
  EXPECT_EQ(layoutOf({"-nnodes", "3", "-n", "11"}), "11 span[ptile=4]");
  EXPECT_EQ(layoutOf({"-n", "1", "-nnodes", "1"}), "1 span[hosts=1]");
  EXPECT_EQ(layoutOf({"-nnodes", "3", "-R", "span[ptile=2]"}), "6 span[ptile=2]");
  EXPECT_EQ(layoutOf({"-nnodes", "1", "-alloc_flags", "SMT4 NVME"}),
            "1+ select[nvme] span[hosts=1]");
  EXPECT_EQ(outcome({"-nnodes", "4", "-n", "5"}),
            "5 task(s) at 2 on each host do not make 4 host(s)");
}

TEST_F(Resolving, TheRunsSetupComesFromTheHighestLevelAndNeedsItsAbilities) {
  using enum ProcessResource;
  const auto setupOf = [&](const Words& words) {
    syntax::ParsedSubmission submission;
    submission.apply(syntax::parseArguments(syntax::kSubmitOptions, words).options);
    const JobClass jobClass{.queue = "q", .application = "p"};
    return std::pair(runSetupFor(config, jobClass, submission.request),
                     setupNeedsOf(config, jobClass, submission.request));
  };
  EXPECT_EQ(setupOf({"-wa", "INT"}).second, Words{});
  config.resources.dialect.limitUnit = kMiB;
  queue.resources.warning = {SIGURG, minutes(5)};
  queue.resources.processDefaults = {{Threads, 10}, {CoreSize, kMiB}};
  queue.resources.processCeilings = {{Threads, 20}};
  config.queues = {queue};
  application.warning.lead = minutes(2);
  const auto [setup, needs] =
      setupOf({"-wa", "INT", "-C", "0", "-S", "8", "-F", "8", "-R", "affinity[core]"});
  EXPECT_EQ(setup, (RunSetup{.warning = {SIGINT, minutes(2)},
                             .limits = {{CoreSize, 0},
                                        {StackSize, 8 * kMiB},
                                        {FileSize, 8 * bounds::kKiB},
                                        {Threads, 10}},
                             .bindsToCpus = true}));
  EXPECT_EQ(needs, (Words{"-wa", "process limits", "affinity[]"}));
  EXPECT_THROW(setupOf({"-T", "21"}), syntax::Error);
  EXPECT_THAT(runSetupIn(queue.resources, {.limits = {{Threads, 99}}}).limits,
              testing::ElementsAre(ProcessLimit{Threads, 20}, ProcessLimit{CoreSize, kMiB}));
}

TEST_F(Resolving, WithNoUnitALimitIsInKilobytesAndAReservationInMegabytes) {
  const JobClass jobClass = resolve({"-M", "81920", "-R", "rusage[mem=80]"});
  EXPECT_EQ(jobClass.limits.memoryBytes, 80 * kMiB);
  EXPECT_EQ(sizeInBytes(jobClass.requirement.usage.at(0).thousandths), 80 * kMiB);
}

TEST_F(Resolving, SelectAndSameHoldAtEveryLevelAndOrderAndSpanAtTheHighest) {
  queue.resources.requirement = stated("a || b order[mem] span[hosts=1] same[type]");
  application.requirement = stated("c order[slots] same[model:type]");
  EXPECT_EQ(outcome({"-app", "p", "-R", "d span[ptile=2]"}),
            "select[(a || b) && c && d] order[slots] span[ptile=2] same[type:model]");
  EXPECT_EQ(outcome({"-R", "span[hosts=-1]"}), "select[a || b] order[mem] same[type]");
  EXPECT_EQ(outcome({"-app", "other"}), "other: No such application profile");
}

TEST_F(Resolving, RepeatedRequirementsAddUpAndTheLaterSettlesAClash) {
  EXPECT_EQ(outcome({"-R", "a order[mem:ut] rusage[tmp=1:mem=1/task] span[hosts=1]", "-R",
                     "b order[-mem] rusage[mem=2] span[stripe]"}),
            "select[a && b] order[ut:-mem] rusage[mem=2.00/task:tmp=1.00/job] span[stripe]");
}

TEST_F(Resolving, AnAmountAndItsMethodComeFromTheHighestLevelThatHasEach) {
  const Words job{"-app", "p", "-R", "rusage[mem=100]"};
  EXPECT_EQ(outcome(job), "rusage[mem=100.00/job]");
  config.resources.defaultMethod = Per::Task;
  EXPECT_EQ(outcome(job), "rusage[mem=100.00/task]");
  config.resources.methods["mem"] = Per::Host;
  EXPECT_EQ(outcome(job), "rusage[mem=100.00/host]");
  queue.resources.requirement = stated("rusage[mem=200/job:lic=1]");
  EXPECT_EQ(outcome(job), "rusage[lic=1.00/task:mem=100.00/job]");
  application.requirement = stated("rusage[mem=150/task:lic=0]");
  EXPECT_EQ(outcome(job), "rusage[mem=100.00/task]");
  EXPECT_EQ(outcome({"-app", "p"}), "rusage[mem=150.00/task]");
  EXPECT_EQ(outcome({"-app", "p", "-R", "rusage[mem=1/host]"}), "rusage[mem=1.00/host]");
}

TEST_F(Resolving, AQueuesAmountIsACeilingUnlessItHasARange) {
  queue.resources.requirement = stated("rusage[mem=200:ngpus_physical=1]");
  EXPECT_THAT(outcome({"-R", "rusage[mem=201]"}),
              HasSubstr("201 MB, and cannot exceed the 200 MB"));
  EXPECT_THAT(outcome({"-gpu", "num=2"}),
              HasSubstr("ngpus_physical is 2, and cannot exceed the 1"));
  queue.resources.ranges = syntax::parseUsageRanges("[mem=30,1GB]", {});
  EXPECT_THAT(outcome({"-R", "rusage[mem=1024]"}), testing::StartsWith("rusage[mem=1024.00/job]"));
  EXPECT_THAT(outcome({"-R", "rusage[mem=1025]"}),
              HasSubstr("RESRSV_LIMIT of queue <q> allows 30 MB to 1 GB"));
  EXPECT_THAT(outcome({"-R", "rusage[mem=29]"}), HasSubstr("RESRSV_LIMIT"));
}

TEST_F(Resolving, GpuKeysMergeOneByOne) {
  EXPECT_EQ(outcome({"-gpu", "-"}), "num=1/host:mode=shared:mps=no:j_exclusive=no");
  config.resources.gpu = {.count = 4, .per = Per::Task};
  queue.resources.gpu = {.model = "a100", .mps = true};
  application.gpu = syntax::parseGpu("num=3:mps=no", {});
  EXPECT_EQ(outcome({"-gpu", "-"}), "num=4/task:mode=shared:mps=yes:j_exclusive=no:gmodel=a100");
  EXPECT_EQ(outcome({"-app", "p"}), "num=3/task:mode=shared:mps=no:j_exclusive=no:gmodel=a100");
  EXPECT_EQ(outcome({"-app", "p", "-gpu", "num=2/host:mode=exclusive_process:j_exclusive=no"}),
            "num=2/host:mode=exclusive_process:mps=no:j_exclusive=yes:gmodel=a100");
  EXPECT_EQ(resolve({"-app", "p", "-gpu", "num=0"}).requirement, Requirement());
}

TEST_F(Resolving, GpusInRusageBecomeAGpuRequest) {
  EXPECT_EQ(outcome({"-R", "rusage[ngpus_excl_p=4]"}),
            "num=4/host:mode=exclusive_process:mps=no:j_exclusive=yes");
  config.resources.methods["ngpus_physical"] = Per::Task;
  EXPECT_EQ(outcome({"-R", "rusage[ngpus_physical=2]", "-gpu", "num=1:mps=yes"}),
            "num=2/task:mode=shared:mps=yes:j_exclusive=no");
}

TEST_F(Resolving, LimitsHaveDefaultsAndCeilings) {
  queue.resources.defaults = {minutes(10), minutes(5), 8 * kMiB};
  queue.resources.ceilings = {minutes(60), minutes(50), 80 * kMiB};
  application.defaults = application.ceilings = {.runTime = minutes(20)};
  EXPECT_EQ(resolve({}).limits, queue.resources.defaults);
  EXPECT_EQ(resolve({"-W", "1:0", "-c", "50", "-M", "80M"}).limits, queue.resources.ceilings);
  EXPECT_EQ(resolve({"-app", "p"}).limits, (RunLimits{minutes(20), minutes(5), 8 * kMiB}));
  EXPECT_EQ(outcome({"-W", "61"}), "RUNLIMIT: Cannot exceed queue's hard limit(s)");
  EXPECT_EQ(outcome({"-c", "51"}), "CPULIMIT: Cannot exceed queue's hard limit(s)");
  EXPECT_EQ(outcome({"-M", "81M"}), "MEMLIMIT: Cannot exceed queue's hard limit(s)");
  EXPECT_EQ(outcome({"-app", "p", "-W", "21"}),
            "RUNLIMIT: Cannot exceed application's hard limit(s)");
}

TEST_F(Resolving, AMemoryLimitTakesTheClustersRuleUnlessItIsHard) {
  EXPECT_EQ(resolve({"-n", "10", "-M", "2457"}).limits.memoryRule, MemoryRule::PerProcess);
  config.resources.memoryRule = MemoryRule::PerJob;
  EXPECT_EQ(resolve({"-M", "50"}).limits.memoryRule, MemoryRule::PerJob);
  EXPECT_EQ(resolve({"-M", "50!"}).limits.memoryRule, MemoryRule::Hard);
}

TEST_F(Resolving, HostChoicesKnowClustersFromHosts) {
  EXPECT_THAT(*resolve({"-m", "west+1 a b@east others"}).requirement.hosts,
              testing::ElementsAre(HostChoice{"", "west", 1}, HostChoice{"a"},
                                   HostChoice{"b", "east"}, HostChoice{}));
  EXPECT_EQ(outcome({"-m", "a@south"}), "south: Bad host name, host group name or cluster name");
  EXPECT_THAT(outcome({"-m", "a", "-clusters", "west"}), HasSubstr("cannot be used together"));
}

TEST_F(Resolving, WhatCannotBeHonouredIsRefused) {
  EXPECT_EQ(outcome({"-x"}), "q: Queue does not accept EXCLUSIVE jobs");
  queue.allowsExclusive = true;
  EXPECT_TRUE(resolve({"-x"}).requirement.exclusive);
  EXPECT_EQ(outcome({"-n", "4,8", "-R", "span[block=4]"}), "span[block=4]");
  EXPECT_THAT(outcome({"-n", "6", "-R", "span[block=4]"}), HasSubstr("multiple of 4"));
  config.features = {"bigmem"};
  EXPECT_THAT(outcome({"-R", "rusage[bigmem=1/task]"}), HasSubstr("bigmem is not a consumable"));
}

TEST_F(Resolving, AnUnusableRuleStopsOnlyTheJobsThatItWouldChange) {
  queue.resources.unusable = {.forGpus = "bad GPU_REQ", .forUsage = "bad RESRSV_LIMIT"};
  application.unusable.forAll = "bad RES_REQ";
  EXPECT_EQ(outcome({"-R", "a"}), "select[a]");
  EXPECT_EQ(outcome({"-gpu", "-"}), "bad GPU_REQ");
  EXPECT_EQ(outcome({"-R", "rusage[mem=1]"}), "bad RESRSV_LIMIT");
  EXPECT_EQ(outcome({"-app", "p"}), "bad RES_REQ");
}

TEST_F(Resolving, TheMergedRequirementHasTheSameBounds) {
  std::string deepest = "a";
  for (int level = 0; level < 64; ++level) deepest = "b && (c || " + deepest + ")";
  EXPECT_THAT(outcome({"-R", "d || " + deepest}), testing::StartsWith("select[d || "));
  EXPECT_THAT(outcome({"-R", "d || " + deepest, "-R", "e"}), HasSubstr("bound of 64 levels"));
  const std::string half = syntax::join(Words(200, std::string(200, 'x')), "||");
  queue.resources.requirement = stated(half + "||y");
  EXPECT_THAT(outcome({"-R", half}), HasSubstr("bound of 65536 bytes"));
}

TEST_F(Resolving, TheGatewayGivesItsUnitAndTypeToWhatTheCommandLeftOpen) {
  config.resources.dialect = {1024.0 * kMiB, 1024.0 * kMiB, "X86_64"};
  EXPECT_EQ(outcome({"-R", "mem > 0.0625 && type == local rusage[mem=2:tmp=2]"}),
            "select[mem > 64 && type == X86_64] rusage[mem=2048.00/job:tmp=2.00/job]");
  const JobClass jobClass = resolve({"-M", "100MB", "-gpu", "gmem=2"});
  EXPECT_EQ(jobClass.limits.memoryBytes, 1024 * kMiB);
  EXPECT_EQ(jobClass.requirement.gpu->memoryBytes, 2048 * kMiB);
  EXPECT_THAT(outcome({"-R", "mem > ncpus"}), HasSubstr("has no unit"));
  EXPECT_THAT(outcome({"-R", "rusage[mem=4000000000]"}),
              testing::EndsWith("(for a size, in MB). Bad resource requirement syntax"));
  EXPECT_THAT(outcome({"-M", "4000000000"}), HasSubstr("MEMLIMIT value <4000000000> is not valid"));
}

TEST_F(Resolving, TypedValuesThatNoCommandWouldSendAreRefused) {
  const Words words{"-R",   "mem > 1 order[mem] rusage[mem=1] span[block=1]",
                    "-gpu", "gmem=1",
                    "-m",   "a",
                    "-M",   "1",
                    "-w",   "done(1) && a"};
  const auto first = [](Submit& job) -> StatedRequirement& {
    return job.resources.requirements[0];
  };
  EXPECT_THAT(outcome(words), testing::StartsWith("select[mem > 1]"));
  for (const auto& [change, cause] : std::vector<std::pair<Change, std::string>>{
           {[&](Submit& job) { first(job).select.pop_back(); }, "An operator is missing"},
           {[&](Submit& job) { first(job).select.push_back({Operation::And}); },
            "lacks an operand"},
           {[&](Submit& job) { first(job).select[0].text = "a] b"; }, "name of a resource"},
           {[&](Submit& job) { first(job).select[1].figure.number = NAN; }, "malformed select"},
           {[&](Submit& job) { first(job).select.resize(1000); }, "512 operands"},
           {[&](Submit& job) { first(job).select.resize(70'000); }, "65536 bytes"},
           {[&](Submit& job) { first(job).order[0].resource = ""; }, "malformed order"},
           {[&](Submit& job) { first(job).usage[0].amount = {0, INFINITY}; }, "malformed rusage"},
           {[&](Submit& job) { first(job).usage[0].amount = {1e300, 1e300}; }, "past the bound"},
           {[&](Submit& job) { first(job).span = Span{SpanKind::Block, 0}; }, "malformed span"},
           {[](Submit& job) { job.resources.requirements.resize(257); }, "256 entries"},
           {[](Submit& job) { job.resources.gpu.model = "a:9"; }, "malformed GPU"},
           {[](Submit& job) { job.resources.hosts[0].host = "-x"; }, "malformed host list"},
           {[](Submit& job) { job.resources.memoryLimit = StatedMemoryLimit{{-1}}; },
            "malformed memory limit"},
           {[](Submit& job) { job.aps = {ApsKind::Admin, INT64_MIN}; }, "malformed APS"},
           {[](Submit& job) { job.dependency.pop_back(); }, "malformed dependency"},
           {[](Submit& job) { job.dependency.erase(job.dependency.begin()); },
            "malformed dependency"},
           {[](Submit& job) { job.dependency[0].step.jobs = {{}}; }, "malformed dependency"},
           {[](Submit& job) { job.dependency[0].step.set = {1}; }, "malformed dependency"},
           {[](Submit& job) { job.dependency[0].indexes = {{1, 2, 0}}; }, "malformed dependency"},
           {[](Submit& job) { job.dependency[1].name.resize(70'000, 'a'); }, "65536 bytes"}}) {
    EXPECT_THAT(outcome(words, change), HasSubstr(cause));
  }
}

TEST(StoredSubmissions, OfTheReleaseAreReadAsTypedValues) {
  StoredSubmission stored{.details = {.dependency = "done(7)"},
                          .asked = Submit{.resources = {.hostsText = "node"}}};
  const Submit asked = askedIn(stored).value();
  EXPECT_EQ(asked.dependency.at(0).id, JobId{7});
  EXPECT_THAT(asked.resources.hosts, testing::ElementsAre(HostChoice{"node"}));
  stored.details.dependency = "done(";
  EXPECT_FALSE(askedIn(stored));
}

TEST_F(Resolving, APeersJobIsSoundOnlyIfAnOriginCouldHaveMadeIt) {
  const JobClass sound = resolve(
      {"-n", "2,4", "-R", "hname!='a-1' order[mem] rusage[mem=1:tmp=1] span[block=2] same[type]",
       "-gpu", "gmodel=a100", "-m", "a@west", "-M", "1G!"});
  const auto faultAfter = [&](const std::function<void(JobClass&)>& change,
                              const std::vector<FileCopy>& copies = {}) {
    JobClass jobClass = sound;
    change(jobClass);
    return findFault({.jobClass = std::make_shared<JobClass>(jobClass)},
                     {.command = "true", .submitDir = "/", .copies = copies});
  };
  EXPECT_EQ(faultAfter([](JobClass&) {}), "");
  for (const auto& [change, words] :
       std::vector<std::pair<std::function<void(JobClass&)>, std::string>>{
           {[](JobClass& jobClass) { jobClass.requirement.select.edit().pop_back(); }, "select"},
           {[](JobClass& jobClass) { jobClass.requirement.select.edit()[0].text = "a] b"; },
            "select"},
           {[](JobClass& jobClass) { jobClass.requirement.select.edit()[1].text = "a'"; },
            "select"},
           {[](JobClass& jobClass) {
              jobClass.requirement.select.edit().resize(100, {Operation::Not});
            },
            "64 levels"},
           {[](JobClass& jobClass) { jobClass.requirement.order.edit()[0].resource = ""; },
            "order"},
           {[](JobClass& jobClass) { jobClass.requirement.same.edit().resize(257, "a"); },
            "256 entries"},
           {[](JobClass& jobClass) { jobClass.requirement.usage[0].per = Per::Unset; }, "rusage"},
           {[](JobClass& jobClass) { jobClass.requirement.usage[0].thousandths = -1; }, "rusage"},
           {[](JobClass& jobClass) { jobClass.requirement.usage[1].resource = "mem"; }, "rusage"},
           {[](JobClass& jobClass) { jobClass.requirement.span.tasks = 0; }, "span"},
           {[](JobClass& jobClass) { jobClass.requirement.gpu.edit().per = Per::Job; }, "GPU"},
           {[](JobClass& jobClass) { jobClass.requirement.gpu.edit().model = "a:9"; }, "GPU"},
           {[](JobClass& jobClass) { jobClass.requirement.hosts.edit()[0].host = "/etc/hosts"; },
            "host list"},
           {[](JobClass& jobClass) { jobClass.tasks = 6; }, "range of tasks"},
           {[](JobClass& jobClass) { jobClass.limits.cpuTime = Seconds(-1); }, "limit"},
           {[](JobClass& jobClass) { jobClass.application.edit().resize(512, 'x'); },
            "application name"},
           {[](JobClass& jobClass) { jobClass.copiesFiles = true; }, "file copies"}}) {
    EXPECT_THAT(faultAfter(change), HasSubstr(words));
  }
  for (const char* name : {"MEM", "swap", "ngpus_physical", "ngpus_shared", "duration", "ncpus"}) {
    const auto reserving = [&](JobClass& jobClass) {
      jobClass.requirement.usage.resize(1);
      jobClass.requirement.usage[0].resource = name;
    };
    EXPECT_THAT(faultAfter(reserving), HasSubstr("rusage")) << name;
  }
  const auto copying = [](JobClass& jobClass) { jobClass.copiesFiles = true; };
  EXPECT_EQ(faultAfter(copying, {{"a", "b", true}}), "");
  EXPECT_THAT(faultAfter(copying, {{"a", "", true}}), HasSubstr("file copies"));
  EXPECT_THAT(faultAfter(copying, {{"a", "b"}}), HasSubstr("file copies"));
}

}  // namespace
}  // namespace ferry
