#include "gateway/reports/queue_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/reports/limit_blocks.h"
#include "gateway/reports/priority_reports.h"
#include "gateway/reports/tally_fields.h"
#include "gateway/syntax/words.h"
#include "platform/text.h"

namespace ferry {
namespace queue_reports {
namespace {

using Queue = const QueueStatus&;
using Application = const ApplicationStatus&;
using OfQueue = TallyFields<QueueStatus>;
using OfApplication = TallyFields<ApplicationStatus>;
using enum ProcessResource;

std::string settingOf(std::span<const Setting> settings, std::string_view key) {
  const auto found = std::ranges::find(settings, key, &Setting::name);
  return found == settings.end() ? "" : found->value;
}

std::string orAll(const std::string& names) { return names.empty() ? "all" : names; }

std::string statusOf(Queue queue) {
  return fmt::format("{}:{}", queue.closed ? "Closed" : "Open",
                     queue.inactive ? "Inact" : "Active");
}

template <auto Limits, ProcessResource kResource, class Item>
ShownSize sizeLimit(const Item& item) {
  return sizeLimitOf(item.*Limits, kResource);
}

template <auto Limits, ProcessResource kResource, class Item>
std::string countLimit(const Item& item) {
  return countLimitOf(item.*Limits, kResource);
}

constexpr auto kMost = &QueueStatus::processCeilings;
constexpr auto kUsual = &QueueStatus::processDefaults;

constexpr auto kQueueFields = std::to_array<Field<QueueStatus>>({
    {"QUEUE_NAME QNAME", 15, [](Queue queue) { return queue.name; }},
    {"DESCRIPTION DESC", 50, [](Queue queue) { return queue.description; }},
    {"PRIORITY PRIO", 10, [](Queue queue) { return std::to_string(queue.priority); }},
    {"STATUS STAT", 12, statusOf},
    {"MAX", 10, &OfQueue::cap<&QueueStatus::maxSlots>},
    {"JL_U JLU JL/U", 10, &OfQueue::cap<&QueueStatus::maxSlotsPerUser>},
    {"JL_P JLP JL/P", 10},
    {"JL_H JLH JL/H", 10},
    {"NJOBS", 10, OfQueue::all},
    {"PEND", 10, OfQueue::pending},
    {"RUN", 10, OfQueue::running},
    {"SUSP", 10, OfQueue::suspended},
    {"RSV", 10, OfQueue::reserved},
    {"USUSP", 10, OfQueue::suspendedByUser},
    {"SSUSP", 10, OfQueue::suspendedBySystem},
    {"PJOBS", 10, OfQueue::pendingJobs},
    // Ferry does not change the nice value of a job.
    {"NICE", 6, [](Queue /*queue*/) { return std::string("0"); }},
    {"HOSTS", 50, [](Queue queue) { return orAll(queue.hosts); }},
    {"RES_REQ", 20, [](Queue queue) { return settingOf(queue.settings, "RES_REQ"); }},
    {"MAX_CORELIMIT CORELIMIT", 8, &sizeLimit<kMost, CoreSize, QueueStatus>},
    {"MAX_CPULIMIT CPULIMIT", 30, [](Queue queue) { return minutesLimit(queue.ceilings.cpuTime); }},
    {"DEFAULT_CPULIMIT DEF_CPULIMIT", 30,
     [](Queue queue) { return minutesLimit(queue.defaults.cpuTime); }},
    {"MAX_DATALIMIT DATALIMIT", 8, &sizeLimit<kMost, DataSize, QueueStatus>},
    {"DEFAULT_DATALIMIT DEF_DATALIMIT", 8, &sizeLimit<kUsual, DataSize, QueueStatus>},
    {"MAX_FILELIMIT FILELIMIT", 8, &sizeLimit<kMost, FileSize, QueueStatus>},
    {"MAX_MEMLIMIT MEMLIMIT", 8, [](Queue queue) { return memoryLimitOf(queue.ceilings); }},
    {"DEFAULT_MEMLIMIT DEF_MEMLIMIT", 8, [](Queue queue) { return memoryLimitOf(queue.defaults); }},
    {"MAX_PROCESSLIMIT PROCESSLIMIT", 8, &countLimit<kMost, Processes, QueueStatus>},
    {"DEFAULT_PROCESSLIMIT DEF_PROCESSLIMIT", 8, &countLimit<kUsual, Processes, QueueStatus>},
    {"MAX_RUNLIMIT RUNLIMIT", 12, [](Queue queue) { return minutesLimit(queue.ceilings.runTime); }},
    {"DEFAULT_RUNLIMIT DEF_RUNLIMIT", 12,
     [](Queue queue) { return minutesLimit(queue.defaults.runTime); }},
    {"MAX_STACKLIMIT STACKLIMIT", 8, &sizeLimit<kMost, StackSize, QueueStatus>},
    {"MAX_SWAPLIMIT SWAPLIMIT", 8, &sizeLimit<kMost, MemoryAndSwap, QueueStatus>},
    {"MAX_TASKLIMIT TASKLIMIT", 6},
    {"MIN_TASKLIMIT", 6},
    {"DEFAULT_TASKLIMIT DEF_TASKLIMIT", 6},
    {"MAX_THREADLIMIT THREADLIMIT", 6, &countLimit<kMost, Threads, QueueStatus>},
    {"DEFAULT_THREADLIMIT DEF_THREADLIMIT", 6, &countLimit<kUsual, Threads, QueueStatus>},
});

constexpr auto kOfProfile = &ApplicationStatus::processCeilings;

constexpr auto kApplicationFields = std::to_array<Field<ApplicationStatus>>({
    {"APPLICATION_NAME NAME", 20, [](Application profile) { return profile.name; }},
    {"DESCRIPTION DESC", 50, [](Application profile) { return profile.description; }},
    {"NJOBS", 8, OfApplication::all},
    {"PEND", 8, OfApplication::pending},
    {"RUN", 8, OfApplication::running},
    {"SUSP", 8, OfApplication::suspended},
    {"SSUSP", 8, OfApplication::suspendedBySystem},
    {"USUSP", 8, OfApplication::suspendedByUser},
    {"RSV", 8, OfApplication::reserved},
    {"RES_REQ", 20, [](Application profile) { return settingOf(profile.settings, "RES_REQ"); }},
    {"CPULIMIT", 12, [](Application profile) { return minutesLimit(profile.ceilings.cpuTime); }},
    {"RUNLIMIT", 12, [](Application profile) { return minutesLimit(profile.ceilings.runTime); }},
    {"MEMLIMIT", 8, [](Application profile) { return memoryLimitOf(profile.ceilings); }},
    {"SWAPLIMIT", 9, &sizeLimit<kOfProfile, MemoryAndSwap, ApplicationStatus>},
    {"PROCESSLIMIT", 12, &countLimit<kOfProfile, Processes, ApplicationStatus>},
    {"THREADLIMIT", 11, &countLimit<kOfProfile, Threads, ApplicationStatus>},
});

void addQueueCounts(Table& table) {
  table.addNumberColumns({"MAX", "JL/U", "JL/P", "JL/H"}, 4);
  table.addNumberColumns({"NJOBS", "PEND", "RUN"}, 5);
}

// LSF ends a small number one place before the end of its title.
void centre(std::string& number) { number = fmt::format("{:>3} ", number); }

std::string statistics(Queue queue) {
  Table layout{{numberColumn("PRIO", 4), numberColumn("NICE", 4), {"STATUS", 14}}};
  addQueueCounts(layout);
  layout.addNumberColumns({"SSUSP", "USUSP"}, 5);
  layout.columns.insert(layout.columns.end(), {numberColumn("RSV", 4), numberColumn("PJOBS", 5)});
  std::vector<std::string> cells = FixedTable(queueStatusFields(), layout).cells(queue);
  centre(cells[0]);
  centre(cells[1]);
  if (queue.inactive) cells[2] += queue.outsideWindow ? "_Win" : "_Adm";
  return layout.header() + layout.row(cells);
}

// A default is shown only where it is not the maximum too.
std::string limitsOf(Queue queue) {
  RunLimits usual = queue.defaults;
  if (usual.runTime == queue.ceilings.runTime) usual.runTime = {};
  if (usual.cpuTime == queue.ceilings.cpuTime) usual.cpuTime = {};
  if (usual.memoryBytes == queue.ceilings.memoryBytes) usual.memoryBytes = 0;
  std::vector<ProcessLimit> usualOfProcess = queue.processDefaults;
  std::erase_if(usualOfProcess, [&](const ProcessLimit& limit) {
    return std::ranges::count(queue.processCeilings, limit) > 0;
  });
  const std::string defaults = limitBlocks(usual, usualOfProcess);
  const std::string ceilings = limitBlocks(queue.ceilings, queue.processCeilings);
  if (defaults.empty()) return ceilings.empty() ? "" : '\n' + ceilings;
  return "\nDEFAULT LIMITS:\n" + defaults + "\nMAXIMUM LIMITS:\n" + ceilings;
}

std::string labelled(std::string_view label, std::string_view value) {
  return value.empty() ? "" : fmt::format("{}:  {}\n", printable(label), printable(value));
}

std::string policiesOf(Queue queue) {
  // The key has the form `USER_SHARES[[a, 1] [b, 2]]`, and LSF shows what is inside.
  const std::string key = settingOf(queue.settings, "FAIRSHARE");
  const std::size_t open = key.find('[');
  const std::string shares =
      open == std::string::npos ? "" : key.substr(open + 1, key.rfind(']') - open - 1);
  std::vector<std::string> policies;
  if (!shares.empty() || !queue.shares.empty()) policies.emplace_back("FAIRSHARE");
  if (queue.allowsExclusive) policies.emplace_back("EXCLUSIVE");
  if (queue.interactive)
    policies.emplace_back(*queue.interactive ? "ONLY_INTERACTIVE" : "NO_INTERACTIVE");
  if (policies.empty()) return "";
  return '\n' + labelled("SCHEDULING POLICIES", syntax::join(policies, "  ")) +
         labelled("USER_SHARES", syntax::trim(shares)) + shareTables(queue);
}

// Leaves out the keys that have a place of their own in the long forms.
std::string otherSettings(std::span<const Setting> settings) {
  constexpr auto kShownElsewhere = std::to_array<std::string_view>(
      {"CPULIMIT", "RUNLIMIT", "FILELIMIT", "DATALIMIT", "STACKLIMIT", "CORELIMIT", "MEMLIMIT",
       "SWAPLIMIT", "PROCESSLIMIT", "THREADLIMIT", "FAIRSHARE", "EXCLUSIVE"});
  std::string text;
  for (const auto& [name, value] : settings) {
    if (std::ranges::count(kShownElsewhere, name) == 0) text += labelled(name, value);
  }
  return text;
}

std::string descriptionOf(const std::string& text) {
  return text.empty() ? "No description provided." : printable(text);
}

std::string queueParagraph(Queue queue) {
  return fmt::format("\nQUEUE: {}\n  -- {}{}\n\nPARAMETERS/STATISTICS\n{}{}", printable(queue.name),
                     descriptionOf(queue.description),
                     queue.isDefault ? "  This is the default queue." : "", statistics(queue),
                     limitsOf(queue)) +
         fmt::format("\nSCHEDULING PARAMETERS\n{}{}\nUSERS: {}\n", kLoadThresholds,
                     policiesOf(queue), printable(orAll(queue.users))) +
         labelled("HOSTS", orAll(queue.hosts)) + labelled("SNDJOBS_TO", queue.sendJobsTo) +
         labelled("RCVJOBS_FROM", queue.receiveJobsFrom) +
         labelled("FWD_USERS", queue.forwardUsers) + labelled("IMPT_JOBBKLG", queue.jobBacklog) +
         labelled("IMPT_TASKBKLG", queue.taskBacklog) + otherSettings(queue.settings) +
         (queue.rerunnable ? "RERUNNABLE :  yes\n" : "");
}

std::string applicationParagraph(Application profile) {
  Table layout;
  layout.addNumberColumns({"NJOBS", "PEND", "RUN", "SSUSP", "USUSP", "RSV"}, 8);
  const std::string limits = limitBlocks(profile.ceilings, profile.processCeilings);
  return fmt::format("\nAPPLICATION NAME: {}\n -- {}\n\nSTATISTICS:\n{}\nPARAMETERS:\n{}{}",
                     printable(profile.name), descriptionOf(profile.description),
                     FixedTable(applicationFields(), layout).text({&profile, 1}),
                     limits.empty() ? "" : '\n' + limits + '\n', otherSettings(profile.settings));
}

}  // namespace
}  // namespace queue_reports

const FieldTable<QueueStatus>& queueStatusFields() {
  static constexpr FieldTable<QueueStatus> kTable{"bqueues", "QUEUES", queue_reports::kQueueFields};
  return kTable;
}

std::string queueTable(std::span<const QueueStatus> queues, TableStyle style) {
  Table layout = style.table(
      {{"QUEUE_NAME", 15, Overflow::KeepHead}, numberColumn("PRIO", 4), {"STATUS", 14}});
  queue_reports::addQueueCounts(layout);
  layout.columns.push_back(numberColumn("SUSP", 5));
  if (style.wide)
    layout.columns.insert(layout.columns.end(), {numberColumn("RSV", 4), numberColumn("PJOBS", 5)});
  const FixedTable table(queueStatusFields(), layout);
  std::string text = layout.header();
  for (const QueueStatus& queue : queues) {
    std::vector<std::string> cells = table.cells(queue);
    queue_reports::centre(cells[1]);
    text += layout.row(cells);
  }
  return text;
}

std::string queueDetails(std::span<const QueueStatus> queues) {
  return paragraphsOf(queues, queue_reports::queueParagraph);
}

const FieldTable<ApplicationStatus>& applicationFields() {
  static constexpr FieldTable<ApplicationStatus> kTable{"bapp", "APPLICATIONS",
                                                        queue_reports::kApplicationFields};
  return kTable;
}

std::string applicationTable(std::span<const ApplicationStatus> applications, TableStyle style) {
  Table layout = style.table({{"APPLICATION_NAME", 20, Overflow::KeepHead}});
  layout.addNumberColumns({"NJOBS", "PEND", "RUN", "SUSP"}, 8);
  return FixedTable(applicationFields(), layout).text(applications);
}

std::string applicationDetails(std::span<const ApplicationStatus> applications) {
  return paragraphsOf(applications, queue_reports::applicationParagraph);
}

}  // namespace ferry
