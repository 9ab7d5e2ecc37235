#include "gateway/syntax/submit/option_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <type_traits>

#include "gateway/syntax/arrays.h"
#include "gateway/syntax/dependency.h"
#include "gateway/syntax/requeue.h"
#include "gateway/syntax/resources/placement_sections.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/submit/csm_options.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/submit/text_options.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/job_groups.h"

namespace ferry::syntax {
namespace {

using bounds::kExpressionBytes;
using bounds::kNameBytes;
using bounds::kTextBytes;
using enum ModifyScope;

// A member of the Submit itself, or of its resources, warning, details or mail.
template <auto Member>
auto& memberOf(auto& submit) {
  if constexpr (requires { submit.*Member; }) {
    return submit.*Member;
  } else if constexpr (requires { submit.resources.*Member; }) {
    return submit.resources.*Member;
  } else if constexpr (requires { submit.warning.*Member; }) {
    return submit.warning.*Member;
  } else if constexpr (requires { submit.details.*Member; }) {
    return submit.details.*Member;
  } else {
    return submit.details.mail.*Member;
  }
}

// The value of an option that is kept in these members. `Parse` returns the first member's value
// from the argument or from the whole Option, or else it takes the submission too and fills it.
template <auto Parse, auto First, auto... Others>
constexpr SubmitOption::Value kValue{
    .parse =
        [](const Option& option, ParsedSubmission& submission) {
          if constexpr (std::is_invocable_v<decltype(Parse), std::string_view>) {
            memberOf<First>(submission.request) = Parse(option.value);
          } else if constexpr (std::is_invocable_v<decltype(Parse), Option>) {
            memberOf<First>(submission.request) = Parse(option);
          } else {
            Parse(option, submission);
          }
        },
    .copy =
        [](Submit& to, const Submit& from) {
          memberOf<First>(to) = memberOf<First>(from);
          ((memberOf<Others>(to) = memberOf<Others>(from)), ...);
        },
    .text = [](const Submit& submit) -> std::string_view {
      const auto& value = memberOf<First>(submit);
      if constexpr (requires { value.path; }) return value.path;
      if constexpr (requires { value.c_str(); }) return value;
      return {};
    }};

template <auto Member>
bool isSet(const Submit& submit) {
  const auto& value = memberOf<Member>(submit);
  if constexpr (requires { value.empty(); }) {
    return !value.empty();
  } else {
    return static_cast<bool>(value);
  }
}

// The parsers that the table uses, other than those of the small languages.

template <auto Constant>
auto always(const Option& /*option*/) {
  return Constant;
}

std::string textOf(const Option& option) {
  if (!trim(option.value).empty()) return option.value;
  throw Error(fmt::format("-{}: Option's argument is empty", option.name));
}

std::string nameOf(const Option& option) { return std::string(trim(textOf(option))); }

void forgetNote(std::string_view option, ParsedSubmission& submission) {
  std::erase_if(submission.request.details.unusedOptions,
                [&](std::string_view note) { return isNoteOn(option, note); });
}

void noteUnused(const Option& option, ParsedSubmission& submission) {
  forgetNote(option.name, submission);
  std::vector<std::string>& notes = submission.request.details.unusedOptions;
  notes.push_back(
      fmt::format("-{}{}{}", option.name, option.value.empty() ? "" : " ", option.value));
  checkBound("-" + option.name, notes.back().size(), kTextBytes);
}

void applyQueues(const Option& option, ParsedSubmission& submission) {
  Submit& request = submission.request;
  request.queues = splitWords(textOf(option));
  request.queuesAreDefault = false;
  checkBound("-q", request.queues.size(), bounds::kListEntries, "entries");
  for (const std::string& queue : request.queues)
    checkBound("A queue's name", queue.size(), kNameBytes);
}

void applyName(const Option& option, ParsedSubmission& submission) {
  ArrayName array = parseArrayName(textOf(option));
  submission.request.name = std::move(array.name);
  submission.request.details.indexes = std::move(array.indexes);
  submission.request.details.arrayLimit = array.limit;
}

// `bmod -J %10` changes an array's limit, and leaves its name alone.
bool isOnlyArrayLimit(const Submit& values) {
  return values.name.empty() && values.details.arrayLimit != 0;
}

void copyName(Submit& to, const Submit& from) {
  if (!isOnlyArrayLimit(from)) to.name = from.name;
  if (from.details.arrayLimit != 0) to.details.arrayLimit = from.details.arrayLimit;
}

std::string jobGroupOf(std::string_view text) { return jobGroupPath(trim(text)); }

// Only the gateway knows whether priorities are in force. If they are, `bjobs -l` hides the note.
void applyPriority(const Option& option, ParsedSubmission& submission) {
  submission.request.priority = parsePriority(option.value);
  submission.request.priorityText = excerpt(option.value);
  noteUnused(option, submission);
}

ReservationName reservationOf(const Option& option) { return parseReservationName(nameOf(option)); }

ApsOverride apsOf(const Option& option) { return parseApsOverride(textOf(option)); }

void applyDependency(const Option& option, ParsedSubmission& submission) {
  submission.request.details.dependency = nameOf(option);
  submission.request.dependency = parseDependency(submission.request.details.dependency);
}

void applyBegin(const Option& option, ParsedSubmission& submission) {
  const TimePattern pattern = parseBeginTime(option.value);
  if (submission.calendar == nullptr) throw Error("-b: Option cannot be used with this command");
  submission.request.details.begin = submission.calendar(pattern);
}

void applyTasks(const Option& option, ParsedSubmission& submission) {
  const TaskRange tasks = parseTasks(option.value);
  submission.request.tasks = tasks.min;
  submission.request.resources.maxTasks = tasks.max > tasks.min ? tasks.max : 0;
  submission.request.resources.fillsHosts = false;
}

void applyHostCount(const Option& option, ParsedSubmission& submission) {
  ResourceOptions& resources = submission.request.resources;
  resources.wholeHosts = parseHostCount(option.value);
  resources.fillsHosts = std::ranges::count(submission.given, "n", &Option::name) == 0;
}

void applyAllocationFlags(const Option& option, ParsedSubmission& submission) {
  AllocationFlags flags = parseAllocationFlags(option.value);
  submission.request.resources.features = std::move(flags.features);
  forgetNote(option.name, submission);
  if (!flags.hints.empty()) noteUnused({option.name, join(flags.hints, " ")}, submission);
}

void applyComputeUnits(const Option& option, ParsedSubmission& submission) {
  StatedRequirement checked;
  readComputeUnits(option.value, checked);
  noteUnused(option, submission);
}

void applyCsmMode(const Option& option, ParsedSubmission& submission) {
  if (lowerCase(trim(option.value)) != "n")
    throw Error(fmt::format("-csm {}: Option is not supported by Ferry", excerpt(option.value)));
  noteUnused(option, submission);
}

// The row of a limit such as -S replaces only that limit in the job's list.
// NOLINTBEGIN(google-readability-casting): it takes each use of `Resource` for a cast.
template <ProcessResource Resource>
constexpr SubmitOption::Value kProcessLimit{
    .parse =
        [](const Option& option, ParsedSubmission& submission) {
          auto& limits = submission.request.resources.processLimits;
          std::erase_if(limits, [](const auto& limit) { return limit.resource == Resource; });
          limits.push_back(parseProcessLimit(Resource, option.value));
        },
    .copy =
        [](Submit& to, const Submit& from) {
          const auto isOwn = [](const auto& limit) { return limit.resource == Resource; };
          std::erase_if(to.resources.processLimits, isOwn);
          std::ranges::copy_if(from.resources.processLimits,
                               std::back_inserter(to.resources.processLimits), isOwn);
        }};
// NOLINTEND(google-readability-casting)

void applyShellLimits(const Option& /*option*/, ParsedSubmission& submission) {
  submission.passesShellLimits = true;
}

void noteUnusedRequirements(ParsedSubmission& submission) {
  const std::vector<StatedRequirement>& all = submission.request.resources.requirements;
  std::vector<std::string> parts;
  if (std::ranges::any_of(all, &StatedRequirement::timed))
    parts.emplace_back("duration and decay (amounts are held for the whole run)");
  for (const StatedRequirement& stated : all)
    parts.insert(parts.end(), stated.hints.begin(), stated.hints.end());
  if (!parts.empty()) noteUnused({"R", join(parts, " ")}, submission);
}

// -R, -gpu and -M are checked here in the default units. The gateway applies its own.
void addRequirement(const Option& option, ParsedSubmission& submission) {
  ResourceOptions& resources = submission.request.resources;
  const std::string& text = resources.requirementTexts.emplace_back(nameOf(option));
  resources.requirements.push_back(parseRequirement(text, {}));
  checkRequirementBounds(resources.requirementTexts);
  noteUnusedRequirements(submission);
  submission.request.details.requestedResources =
      join(resources.requirementTexts, " ").substr(0, kTextBytes);
}

StatedGpu gpuOf(const Option& option) { return parseGpu(textOf(option), {}); }

StatedMemoryLimit memoryLimitOf(const Option& option) {
  return parseMemoryLimit(nameOf(option), {}).stated;
}

std::vector<HostChoice> hostsOf(const Option& option) { return parseHosts(textOf(option)); }

OutputFile outputOf(const Option& option) {
  return {.path = textOf(option), .overwrite = option.name.size() > 1};
}

// No shell reads a directive, but LSF itself expands $HOME in a working folder.
std::string workDirOf(const Option& option) {
  std::string path = textOf(option);
  const std::string_view first = std::string_view(path).substr(0, path.find('/'));
  if (first == "$HOME" || first == "${HOME}") path.replace(0, first.size(), "~");
  return path;
}

void addCopy(const Option& option, ParsedSubmission& submission) {
  std::vector<FileCopy>& copies = submission.request.details.copies;
  const FileCopy copy = parseFileCopy(option.value);
  if (std::ranges::find(copies, copy) == copies.end()) copies.push_back(copy);
  checkBound("-f", copies.size(), bounds::kListEntries, "entries");
}

void addEnvironment(const Option& option, ParsedSubmission& submission) {
  constexpr std::size_t kMaxRules = 100'000;
  const std::vector<EnvironmentRule> rules = parseEnvironmentRules(option.value);
  submission.environment.insert(submission.environment.end(), rules.begin(), rules.end());
  checkBound("-env", submission.environment.size(), kMaxRules, "entries");
}

std::string loginShellOf(const Option& option) {
  std::string shell = nameOf(option);
  if (shell.starts_with('/')) return shell;
  throw Error(fmt::format("{}: Bad login shell; -L takes an absolute path", excerpt(shell)));
}

std::string mailAddressOf(std::string_view text) {
  const std::string_view address = trim(text);
  const auto isControl = [](unsigned char c) { return c < ' '; };
  if (!address.starts_with('-') && std::ranges::none_of(address, isControl))
    return std::string(address);
  throw Error(
      fmt::format("{}: Bad mail address; -u takes one such as ann@example.org", excerpt(address)));
}

void applyHooks(const Option& option, ParsedSubmission& submission) {
  submission.hooks = parseHookCalls(option.value);
}

void applyWait(const Option& /*option*/, ParsedSubmission& submission) { submission.waits = true; }

void applyCommand(const Option& option, ParsedSubmission& submission) {
  submission.setCommand(option.value);
}

constexpr SubmitOption::Value kUnused{noteUnused};
constexpr SubmitOption::Bound kPathBound{"path", kTextBytes};

// Each row gives what users read, then the value, then what bmod, hooks and clusters make of it.
// clang-format off
constexpr auto kOptionTable = std::to_array<SubmitOption>({
    {.usage = "-q \"queue ...\"", .help = "the first of these queues that accepts the job",
     .joinsWords = true, .value = kValue<applyQueues, &Submit::queues>,
     .bound = {"queue list", kTextBytes},
     .bmod = {Element, "qn"}, .hook = {"LSB_SUB_QUEUE", HookForm::Queues}},
    {.usage = "-J name",
     .help = "its name; `\"name[1-99:2]%5\"` makes an array with these indexes,\n"
             "of which at most 5 run at once",
     .manual = "See [arrays.md](../user/arrays.md)",
     .joinsWords = true, .value = {applyName, copyName, kValue<applyName, &Submit::name>.text},
     .bound = {"job name", kTextBytes},
     .bmod = {.scope = Job, .resets = "Jn", .afterStart = isOnlyArrayLimit},
     .hook = {"LSB_SUB_JOB_NAME"}, .ability = {ability::kArrays, isSet<&JobDetails::indexes>}},
    {.usage = "-P project", .help = "its project",
     .joinsWords = true, .value = kValue<nameOf, &Submit::project>,
     .bound = {"project name", kNameBytes},
     .bmod = {Element, "Pn"}, .hook = {"LSB_SUB_PROJECT_NAME", HookForm::Project}},
    {.usage = "-G group", .help = "its user group",
     .joinsWords = true, .value = kValue<nameOf, &Submit::userGroup>,
     .bound = {"user group name", kNameBytes},
     .bmod = {Element, "Gn"}, .hook = {"LSB_SUB_USER_GROUP"}},
    {.usage = "-g /a/b", .help = "its job group",
     .value = kValue<jobGroupOf, &Submit::jobGroup>, .bound = {"job group", kNameBytes},
     .bmod = {Element, "gn"}, .hook = {"LSB_SUB2_JOB_GROUP"}},
    {.usage = "-sp priority",
     .help = "its place among its queue's jobs, from 1 to `MAX_USER_PRIORITY`",
     .manual = "Without that key, the [priority](../admin/policies.md#job-priority) is unused",
     .value = kValue<applyPriority, &Submit::priority, &Submit::priorityText>,
     .bmod = {Element, "spn"}, .hook = {"LSB_SUB2_JOB_PRIORITY"}},
    {.usage = "-aps admin=5",
     .help = "for administrators: add to its APS value, or set that with `system=5`",
     .manual = "See [policies.md](../admin/policies.md#absolute-priority)",
     .onlyInBmod = true, .value = kValue<apsOf, &Submit::aps>,
     .bmod = {Element, "apsn"}},
    {.usage = "-w \"done(12) && b*\"",
     .help = "start once this holds; also `ended()`, `exit()`, `started()`, `numdone()` ...",
     .manual = "See [dependencies.md](../user/dependencies.md)",
     .value = kValue<applyDependency, &JobDetails::dependency, &Submit::dependency>,
     .bound = {"dependency", kExpressionBytes},
     .bmod = {Job, "wn"}, .hook = {"LSB_SUB_DEPEND_COND"}},
    {.usage = "-ti", .help = "end it as soon as `-w` can never hold",
     .value = kValue<always<true>, &JobDetails::killsOrphan>,
     .bmod = {Job, "tin"}},
    {.usage = "-b [[[year:]month:]day:]hour:minute",
     .help = "start no earlier than the next such time, in your time zone",
     .value = kValue<applyBegin, &JobDetails::begin>,
     .bmod = {Job, "bn"}, .hook = {"LSB_SUB_BEGIN_TIME", HookForm::Time}},
    {.usage = "-H", .help = "hold it until `bresume`",
     .value = kValue<always<true>, &Submit::hold>,
     .hook = {"LSB_SUB_HOLD"}},
    {.usage = "-n min[,max]",
     .help = "the tasks that it needs, each with a slot, and the most that it can use",
     .manual = "See [parallel.md](../user/parallel.md)",
     .value = kValue<applyTasks, &Submit::tasks, &ResourceOptions::maxTasks,
                     &ResourceOptions::fillsHosts>,
     .bmod = {Element, "nn"}, .hook = {"LSB_SUB_NUM_PROCESSORS", HookForm::Tasks}},
    {.usage = "-nnodes count",
     .help = "that many whole hosts; without `-n`, it has a task for each of their slots",
     .manual = "See [resources.md](resources.md#whole-hosts)",
     .value = {applyHostCount}},
    {.usage = "-alloc_flags \"flag ...\"",
     .help = "hosts with these boolean resources; flags such as `smt4` are unused",
     .manual = "See [resources.md](resources.md#whole-hosts)",
     .value = kValue<applyAllocationFlags, &ResourceOptions::features>,
     .bound = {"list of flags", kNameBytes}, .bmod = {Job, "alloc_flagsn"}},
    {.usage = "-R \"requirement\"",
     .help = "which hosts, what to reserve, and how to lay out the tasks:\n"
             "`select[mem>4GB && bigmem] rusage[mem=2GB/task] span[ptile=4]`\n"
             "`order[mem] same[type] affinity[core(2)]`; several `-R` add up",
     .manual = "See [resources.md](resources.md)",
     .value = kValue<addRequirement, &ResourceOptions::requirements,
                     &JobDetails::requestedResources>,
     .bound = {"resource requirement", kExpressionBytes},
     .bmod = {Job, "Rn"}, .hook = {"LSB_SUB_RES_REQ", HookForm::Requirement}},
    {.usage = "-gpu \"num=2/host\"",
     .help = "its GPUs; also `/task`, `:gmodel=name`, `:mode=...`; `-` for the default",
     .value = kValue<gpuOf, &ResourceOptions::gpu>, .bound = {"GPU requirement", kTextBytes},
     .bmod = {Job, "gpun"}, .hook = {"LSB_SUB4_GPU_REQ"}},
    {.usage = "-m \"a b+1 c@west\"", .help = "the hosts or clusters where it may run",
     .value = kValue<hostsOf, &ResourceOptions::hosts>, .bound = {"host list", kExpressionBytes},
     .bmod = {Job, "mn"}, .hook = {"LSB_SUB_HOSTS"}},
    {.usage = "-x", .help = "hosts to itself, if the queue allows that",
     .value = kValue<always<true>, &ResourceOptions::exclusive>,
     .bmod = {Job, "xn"}, .hook = {"LSB_SUB_EXCLUSIVE"}},
    {.usage = "-clusters \"a+2 b others\"",
     .help = "the clusters where it may run, higher preferences first;\n"
             "`\"all ~a\"` excludes `a`",
     .value = kValue<parseClusters, &Submit::clusters>,
     .bmod = {Element, "clustern clustersn"}, .hook = {"LSB_SUB_CLUSTERS"}},
    {.usage = "-app profile",
     .help = "the defaults and ceilings of an application in `lsb.applications`",
     .value = kValue<nameOf, &ResourceOptions::application>,
     .bound = {"application name", kNameBytes},
     .bmod = {Element, "appn"}, .hook = {"LSB_SUB3_APP"}},
    {.usage = "-U id[@cluster]", .help = "run it in this advance reservation",
     .manual = "See [reservations.md](../admin/reservations.md)",
     .value = kValue<reservationOf, &Submit::reservation>, .bound = {"reservation", kNameBytes},
     .bmod = {Element, "Un"}, .hook = {"LSB_SUB2_USE_RSV"},
     .ability = {ability::kReservation, isSet<&Submit::reservation>}},
    {.usage = "-W [hours:]minutes", .help = "its run limit",
     .value = kValue<parseRunLimit, &Submit::runLimit>,
     .bmod = {Element, "Wn"}, .hook = {"LSB_SUB_RLIMIT_RUN", HookForm::Duration}},
    {.usage = "-c [hours:]minutes", .help = "its CPU time limit",
     .value = kValue<parseCpuLimit, &ResourceOptions::cpuLimit>,
     .bmod = {Element, "cn"}, .hook = {"LSB_SUB_RLIMIT_CPU", HookForm::Duration}},
    {.usage = "-M size[!]",
     .help = "its memory limit, such as `4GB`; with `!` it is killed as soon as it is past it",
     .value = kValue<memoryLimitOf, &ResourceOptions::memoryLimit>,
     .bound = {"memory limit", kNameBytes},
     .bmod = {Element, "Mn"}, .hook = {"LSB_SUB_RLIMIT_RSS", HookForm::Size}},
    {.usage = "-hl", .help = "kill it if it exceeds `-M` or `-v`, which then count for each host",
     .value = kValue<always<true>, &ResourceOptions::limitsEachHost>, .bmod = {Job, "hln"}},
    {.usage = "-v size", .help = "its limit on memory and swap together",
     .manual = "See [running.md](running.md#process-limits) for this and the next seven",
     .value = kProcessLimit<ProcessResource::MemoryAndSwap>,
     .bmod = {Run, "vn"}, .hook = {"LSB_SUB_RLIMIT_SWAP"}},
    {.usage = "-p count", .help = "the most processes that it may have",
     .value = kProcessLimit<ProcessResource::Processes>,
     .bmod = {Run, "pn"}, .hook = {"LSB_SUB_RLIMIT_PROCESS"}},
    {.usage = "-T count", .help = "the most threads that it may have",
     .value = kProcessLimit<ProcessResource::Threads>,
     .bmod = {Run, "Tn"}, .hook = {"LSB_SUB_RLIMIT_THREAD"}},
    {.usage = "-C size", .help = "each process's largest core file; `0` for none",
     .value = kProcessLimit<ProcessResource::CoreSize>,
     .bmod = {Run, "Cn"}, .hook = {"LSB_SUB_RLIMIT_CORE"}},
    {.usage = "-D size", .help = "each process's largest data segment",
     .value = kProcessLimit<ProcessResource::DataSize>,
     .bmod = {Run, "Dn"}, .hook = {"LSB_SUB_RLIMIT_DATA"}},
    {.usage = "-F size", .help = "the largest file that a process may write",
     .value = kProcessLimit<ProcessResource::FileSize>,
     .bmod = {Run, "Fn"}, .hook = {"LSB_SUB_RLIMIT_FSIZE"}},
    {.usage = "-S size", .help = "each process's largest stack",
     .value = kProcessLimit<ProcessResource::StackSize>,
     .bmod = {Run, "Sn"}, .hook = {"LSB_SUB_RLIMIT_STACK"}},
    {.usage = "-ul", .help = "give it this shell's `ulimit` values", .value = {applyShellLimits}},
    {.usage = "-wa signal", .help = "send it this signal before its run limit; it needs `-wt`",
     .manual = "See [running.md](running.md#a-warning-before-the-run-limit)",
     .value = kValue<parseSignal, &WarningSignal::signal>,
     .bmod = {Run, "wan"}, .hook = {"LSB_SUB_JOB_WARNING_ACTION"}},
    {.usage = "-wt [hours:]minutes", .help = "how long before the limit `-wa` is sent",
     .value = kValue<parseWarningTime, &WarningSignal::lead>,
     .bmod = {Run, "wtn"}, .hook = {"LSB_SUB_JOB_ACTION_WARNING_TIME", HookForm::Duration}},
    {.usage = "-o file", .help = "append its output to a file; `%J` is the id, and `%I` the index",
     .manual = "`dir/` means `dir/%J.out`, or `dir/%J.%I.out` for an array",
     .value = kValue<outputOf, &JobDetails::output>, .bound = kPathBound,
     .bmod = {Run, "on"}, .hook = {"LSB_SUB_OUT_FILE", HookForm::Output}},
    {.usage = "-oo file", .help = "like `-o`, but overwrite the file",
     .value = kValue<outputOf, &JobDetails::output>, .bound = kPathBound,
     .bmod = {.scope = Run, .resets = "oon", .sameAs = "o"}},
    {.usage = "-e file", .help = "append its errors to a file",
     .manual = "The name is as for `-o`, with `.err` in place of `.out`",
     .value = kValue<outputOf, &JobDetails::error>, .bound = kPathBound,
     .bmod = {Run, "en"}, .hook = {"LSB_SUB_ERR_FILE", HookForm::Output}},
    {.usage = "-eo file", .help = "like `-e`, but overwrite the file",
     .value = kValue<outputOf, &JobDetails::error>, .bound = kPathBound,
     .bmod = {.scope = Run, .resets = "eon", .sameAs = "e"}},
    {.usage = "-i file", .help = "its standard input",
     .value = kValue<textOf, &JobDetails::input>, .bound = kPathBound,
     .bmod = {Run, "in"}, .hook = {"LSB_SUB_IN_FILE"}},
    {.usage = "-f \"local > remote\"",
     .help = "copy a file to it; `<` copies back, `<<` appends back, `><` goes both ways",
     .manual = "See [files.md](../user/files.md)",
     .value = kValue<addCopy, &JobDetails::copies>,
     .bmod = {Run, "fn"}, .hook = {"LSB_SUB_OTHER_FILES", HookForm::Copies}},
    {.usage = "-cwd folder", .help = "its working folder",
     .manual = "It is created if the path has `%J`, `%I`, `%P`, `%U`, `%G` or `%H`",
     .value = kValue<workDirOf, &JobDetails::workDir, &JobDetails::survey>, .bound = kPathBound,
     .bmod = {Run, "cwdn"}, .hook = {"LSB_SUB3_CWD"}},
    {.usage = "-outdir folder",
     .help = "make this folder, for the results of `-f` and as `$LSB_OUTDIR`",
     .manual = "See [running.md](running.md#the-output-folder)",
     .value = kValue<textOf, &JobDetails::outputDir>, .bound = kPathBound},
    {.usage = "-env \"all, ~A, B='x,y'\"",
     .help = "the variables that it gets: `all` (the default), `none`, or a list",
     .manual =
         "A [credential](../user/files.md#credentials) leaves its cluster only if it is named "
         "here or the peer has `SEND_SECRETS = Y`",
     .value = {addEnvironment},
     .hook = {"LSF_SUB4_SUB_ENV_VARS"}},
    {.usage = "-Z command", .help = "a new command, for a job that was not submitted as a script",
     .onlyInBmod = true, .value = kValue<applyCommand, &JobDetails::command>,
     .bmod = {Run}, .hook = {"LSB_SUB_COMMAND_LINE", HookForm::Command}},
    {.usage = "-E command", .help = "run a command before it",
     .manual = "See [running.md](running.md#before-and-after-the-command)",
     .value = kValue<textOf, &JobDetails::preExec>, .bound = {"pre-execution command", kTextBytes},
     .bmod = {Run, "En"}, .hook = {"LSB_SUB_PRE_EXEC"},
     .ability = {ability::kPreExec, isSet<&JobDetails::preExec>}},
    {.usage = "-Ep command", .help = "run a command after it",
     .value = kValue<textOf, &JobDetails::postExec>,
     .bound = {"post-execution command", kTextBytes},
     .bmod = {Run, "Epn"}, .hook = {"LSB_SUB3_POST_EXEC"},
     .ability = {ability::kPostExec, isSet<&JobDetails::postExec>}},
    {.usage = "-L /bin/bash", .help = "give it the environment of this login shell",
     .manual = "See [running.md](running.md#a-login-shell)",
     .value = kValue<loginShellOf, &JobDetails::loginShell>, .bound = {"login shell", kTextBytes},
     .bmod = {Run, "Ln"}, .hook = {"LSB_SUB_LOGIN_SHELL"},
     .ability = {ability::kLoginShell, isSet<&JobDetails::loginShell>}},
    {.usage = "-Q \"all ~1\"", .help = "run it again on these exit codes",
     .manual = "See [running.md](running.md#trying-again)",
     .value = kValue<parseRequeueRule, &JobDetails::requeue>,
     .bmod = {Run, "Qn"}, .hook = {"LSB_SUB3_JOB_REQUEUE"}},
    {.usage = "-r", .help = "run it again if it is lost; the default is the queue's `RERUNNABLE`",
     .manual = "A job is lost if its machine reboots, or its cluster is abandoned",
     .value = kValue<always<Rerun::Yes>, &Submit::rerun>,
     .bmod = {Element}, .hook = {"LSB_SUB_RERUNNABLE"}},
    {.usage = "-rn", .help = "do not run it again if it is lost",
     .value = kValue<always<Rerun::No>, &Submit::rerun>,
     .bmod = {.scope = Element, .sameAs = "r"}},
    {.usage = "-B", .help = "send mail when it starts",
     .manual = "See [running.md](running.md#mail)",
     .value = kValue<always<true>, &MailOptions::atStart>,
     .bmod = {Run, "Bn"}, .hook = {"LSB_SUB_NOTIFY_BEGIN"}},
    {.usage = "-N", .help = "send mail when it ends",
     .value = kValue<always<true>, &MailOptions::atEnd, &MailOptions::ifExited>,
     .bmod = {Run, "Nn"}, .hook = {"LSB_SUB_NOTIFY_END"}},
    {.usage = "-Ne", .help = "send mail only if it fails",
     .value = kValue<always<true>, &MailOptions::ifExited>,
     .bmod = {.scope = Run, .sameAs = "N"}},
    {.usage = "-u address", .help = "where its mail goes",
     .value = kValue<mailAddressOf, &MailOptions::address>, .bound = {"mail address", kNameBytes},
     .bmod = {Run, "un"}, .hook = {"LSB_SUB_MAIL_USER"}},
    {.usage = "-a \"name(arg) ...\"", .help = "run the site's `esub.name` and `epsub.name`",
     .manual = "See [hooks.md](../admin/hooks.md)",
     .value = {applyHooks},
     .hook = {"LSB_SUB_ADDITIONAL", HookForm::ReadOnly}},
    {.usage = "-K", .help = "wait for it, and exit with its exit code",
     .manual =
         "The wait outlasts a gateway's restart. The code is 126 if the job failed with no "
         "code or with 0. For an array, it waits for all elements, and exits with the highest "
         "code",
     .value = {applyWait}},
    {.usage = "-I", .help = "like `-K`, but pass on its input, output and signals",
     .manual = "See [interactive.md](../user/interactive.md)",
     .value = kValue<always<Interaction::Streams>, &JobDetails::interaction>,
     .hook = {"LSB_SUB_INTERACTIVE", HookForm::Interactive},
     .ability = {ability::kInteractive, isSet<&JobDetails::interaction>}},
    {.usage = "-Ip", .help = "like `-I`, with a terminal",
     .value = kValue<always<Interaction::Terminal>, &JobDetails::interaction>,
     .hook = {"LSB_SUB_PTY", HookForm::Terminal}},
    {.usage = "-Is", .help = "like `-Ip`: `bsub -Is bash`",
     .value = kValue<always<Interaction::Terminal>, &JobDetails::interaction>,
     .hook = {"LSB_SUB_PTY_SHELL", HookForm::ReadOnly}},
    {.usage = "-pack file",
     .help = "submit a job for each line, which has its options and command",
     .manual = "See [Packs](#packs)"},
    {.usage = "-Jd description", .value = kUnused, .bmod = {Job, "Jdn"},
     .hook = {"LSB_SUB_JOB_DESCRIPTION"}},
    {.usage = "-Lp project", .value = kUnused, .bmod = {Job, "Lpn"},
     .hook = {"LSB_SUB2_LICENSE_PROJECT"}},
    {.usage = "-sla class", .value = kUnused, .bmod = {Job, "slan"}, .hook = {"LSB_SUB2_SLA"}},
    {.usage = "-We time", .value = kUnused, .bmod = {Job, "Wen"}},
    {.usage = "-ptl time", .value = kUnused, .bmod = {Job, "ptln"}},
    {.usage = "-eptl time", .value = kUnused, .bmod = {Job, "eptln"}},
    {.usage = "-notify events", .value = kUnused, .bmod = {Job, "notifyn"}},
    {.usage = "-rcacct account", .value = kUnused},
    {.usage = "-freq frequency", .value = kUnused, .bmod = {Job, "freqn"}},
    // Ferry neither resizes nor migrates a job, so these three never come into play.
    {.usage = "-ar", .value = kUnused, .bmod = {Job, "arn"}},
    {.usage = "-rnc command", .value = kUnused, .bmod = {Job, "rncn"}},
    {.usage = "-mig minutes", .value = kUnused, .bmod = {Job, "mign"}},
    // These tune the hosts of a job under IBM's Cluster Systems Manager, or its launch node.
    {.usage = "-smt threads", .value = kUnused},
    {.usage = "-core_isolation cores", .value = kUnused},
    {.usage = "-step_cgroup y|n", .value = kUnused},
    {.usage = "-jsm y|n|d", .value = kUnused},
    {.usage = "-ln_slots count", .value = kUnused},
    {.usage = "-ln_mem size", .value = kUnused},
    {.usage = "-cn_cu units", .value = {applyComputeUnits}},
    {.usage = "-csm n", .value = {applyCsmMode}},
});
// clang-format on

}  // namespace

std::string SubmitOption::helpLine() const {
  constexpr std::size_t kUsageWidth = 22;
  const std::string newLine = fmt::format("\n  {:{}}", "", kUsageWidth);
  std::string line = usage.size() + 2 > kUsageWidth ? fmt::format("  {}{}", usage, newLine)
                                                    : fmt::format("  {:{}}", usage, kUsageWidth);
  for (const char c : help) {
    if (c != '`') line += c == '\n' ? newLine : std::string{c};
  }
  return line + '\n';
}

std::span<const SubmitOption> submitOptions() { return kOptionTable; }

const SubmitOption* findSubmitOption(std::string_view name) {
  const auto* found = std::ranges::find_if(kOptionTable, [&](const SubmitOption& option) {
    return option.usage.substr(1).starts_with(name) && option.name() == name;
  });
  return found == kOptionTable.end() ? nullptr : found;
}

void applyOption(const Option& option, ParsedSubmission& submission) {
  const SubmitOption* known = findSubmitOption(option.name);
  if (known == nullptr || known->value.parse == nullptr)
    throw Error(fmt::format("-{}: Option is for the command line only", option.name));
  if (known->bound.bytes != 0)
    checkBound("The argument of -" + option.name, trim(option.value).size(), known->bound.bytes);
  known->value.parse(option, submission);
  keepOptionAsText(option, submission.request);
}

bool isNoteOn(std::string_view option, std::string_view note) {
  return note.starts_with('-') && takeUntil(note, ' ').substr(1) == option;
}

std::vector<std::string> needsOf(const Submit& submit) {
  std::vector<std::string> needs;
  for (const SubmitOption& option : kOptionTable) {
    if (option.ability.isNeeded != nullptr && option.ability.isNeeded(submit))
      needs.emplace_back(option.ability.name);
  }
  return needs;
}

}  // namespace ferry::syntax
