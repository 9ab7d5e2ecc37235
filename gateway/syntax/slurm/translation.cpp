#include "gateway/syntax/slurm/translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <utility>

#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/slurm/constraint.h"
#include "gateway/syntax/slurm/slurm_layout.h"
#include "gateway/syntax/slurm/slurm_values.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/slurm_words.h"

namespace ferry::syntax {
namespace {

// The options that a job, and Slurm's own srun inside it, find repeated in variables.
constexpr auto kRepeatedOptions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
    {"dependency", "SLURM_JOB_DEPENDENCY"},
    {"distribution", "SLURM_DISTRIBUTION"},
    {"gpu-bind", "SLURM_GPU_BIND"},
    {"gpus", "SLURM_GPUS"},
    {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
    {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
    {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"},
    {"open-mode", "SLURM_OPEN_MODE"},
    {"qos", "SLURM_JOB_QOS"},
    {"reservation", "SLURM_JOB_RESERVATION"},
    {"tres-bind", "SLURM_TRES_BIND"},
});

bool isAmongWords(std::string_view word, std::string_view words) {
  return fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
}

std::string blankSeparated(std::string_view list) {
  std::string words;
  for (const std::string_view part : listedParts(list, ','))
    words.append(words.empty() ? "" : " ").append(part);
  return words;
}

Seconds slurmTimeOf(std::string_view text) {
  if (const std::optional<Seconds> time = parseSlurmTime(trim(text))) return *time;
  throw Error(
      "Invalid time specification; write it as minutes, hours:minutes:seconds or days-hours");
}

bool appendsOutput(std::string_view mode) {
  if (!mode.empty() && std::string_view("append").starts_with(lowerCase(mode))) return true;
  if (!mode.empty() && std::string_view("truncate").starts_with(lowerCase(mode))) return false;
  throw Error("It takes append or truncate");
}

// The names of bsub's options for these events.
std::vector<std::string> mailOptionsOf(std::string_view events) {
  std::vector<std::string> names;
  bool anyKnown = false;
  for (const std::string_view part : listedParts(events, ',')) {
    const std::string event = upperCase(part);
    if (event == "BEGIN" || event == "ALL") names.emplace_back("B");
    if (event == "END" || event == "ALL") names.emplace_back("N");
    if (event == "FAIL" || event == "TIME_LIMIT") names.emplace_back("Ne");
    anyKnown |=
        event.starts_with("TIME_LIMIT") ||
        isAmongWords(event, "ALL BEGIN END FAIL NONE REQUEUE INVALID_DEPEND STAGE_OUT ARRAY_TASKS");
  }
  // Slurm skips a word that it does not know, as long as it knows another.
  if (!anyKnown) throw Error("It names no event; BEGIN, END, FAIL and ALL are events");
  if (std::ranges::count(names, "N") > 0) std::erase(names, "Ne");
  return names;
}

class Translator {
 public:
  Translator(const GivenOptions& given, const SlurmSubmitter& submitter)
      : given_(given), submitter_(submitter), slurm_(presets_.details.slurm.emplace()) {}

  ParsedSubmission translate() && {
    sortOutOptions();
    addIdentity();
    addResources(slurmLayoutOf(given_));
    addHostChoice();
    addTimes();
    addFiles();
    addSurroundings();
    ParsedSubmission submission{.request = presets_,
                                .calendar = submitter_.calendar,
                                .presets = std::make_shared<const Submit>(presets_),
                                .presetEnvironment = std::move(environment_)};
    submission.environment = submission.presetEnvironment;
    for (const auto& [source, option] : options_) {
      const auto apply = [&, &one = option](std::string_view) {
        submission.apply({&one, 1});
        return true;
      };
      if (!given_.read(source, apply)) apply("");
    }
    return submission;
  }

 private:
  // `source` is the option of sbatch that a message about the value names.
  void give(std::string_view source, std::string name, std::string value = "") {
    options_.emplace_back(source, Option{std::move(name), std::move(value)});
  }

  void giveIfSet(std::string_view source, std::string name, std::string value) {
    if (!trim(value).empty()) give(source, std::move(name), std::move(value));
  }

  void sortOutOptions() {
    for (const GivenOption& option : given_.all()) {
      if (isAmongWords(option.name, kRefusedSlurmOptions))
        given_.refuse(option.name, "Option is not supported by Ferry");
      if (isAmongWords(option.name, kUnusedSlurmOptions)) {
        presets_.details.unusedOptions.push_back(fmt::format(
            "--{}{}{}", option.name, option.value.empty() ? "" : "=", excerpt(option.value)));
      }
    }
    for (const auto& [option, variable] : kRepeatedOptions) {
      if (!given_.value(option).empty())
        slurm_.variables.push_back(fmt::format("{}={}", variable, given_.value(option)));
    }
  }

  void addIdentity() {
    giveIfSet("partition", "q", given_.read("partition", blankSeparated).value_or(""));
    giveIfSet("account", "P", given_.value("account"));
    giveIfSet("clusters", "clusters", given_.read("clusters", blankSeparated).value_or(""));
    giveIfSet("reservation", "U", given_.value("reservation"));
    slurm_.comment = given_.value("comment");
    slurm_.scriptPath = submitter_.scriptPath;
    slurm_.scriptArguments = submitter_.scriptArguments;
    name_ =
        trim(given_.value("job-name")).empty() ? submitter_.defaultName : given_.value("job-name");
    const SlurmArray array = given_.read("array", parseSlurmArray).value_or(SlurmArray());
    slurm_.tasksFromZero = array.tasksFromZero;
    presets_.name = name_;
    presets_.details.indexes = array.indexes;
    presets_.details.arrayLimit = array.limit;
    // `bsub -J` would take a bracket or a per cent sign in the name for part of an array.
    if (name_.find_first_of("[]%") != kNowhere || trim(name_) != name_) return;
    const std::string indexes = toString(array.indexes);
    const std::string limit = array.limit == 0 ? "" : fmt::format("%{}", array.limit);
    if (name_.size() + indexes.size() + limit.size() + 2 > bounds::kTextBytes) return;
    give("job-name", "J", indexes.empty() ? name_ : fmt::format("{}[{}]{}", name_, indexes, limit));
  }

  void addResources(const SlurmLayout& layout) {
    slurm_.tasks = layout.statedTasks;
    slurm_.cpusPerTask = layout.statedCpus;
    give("ntasks", "n", std::to_string(layout.tasks));
    checkBound("A task", layout.cpusPerTask, std::numeric_limits<std::uint16_t>::max(), "CPUs");
    if (layout.cpusPerTask > 1) presets_.resources.slotsPerTask = layout.cpusPerTask;
    if (layout.tasksPerNode == layout.tasks) {
      give("nodes", "R", "span[hosts=1]");
    } else if (layout.tasksPerNode > 0) {
      give("nodes", "R", fmt::format("span[ptile={}]", layout.tasksPerNode));
    }
    giveIfSet("nodelist", "m", join(layout.hosts, " "));
    if (layout.gpus > 0) {
      give("gres", "gpu",
           fmt::format("num={}/{}:j_exclusive=yes{}{}", layout.gpus,
                       layout.gpusAreForTasks ? "task" : "host",
                       layout.gpuModel.empty() ? "" : ":gmodel=", layout.gpuModel));
    }
    addMemory(layout);
    if (const auto size = given_.read("tmp", parseSlurmSize); size > 0U)
      give("tmp", "R", fmt::format("rusage[tmp={}MB/host]", *size));
    addCounted("gres", "host");
    addCounted("licenses", "job");
  }

  void addMemory(const SlurmLayout& layout) {
    const std::string option = given_.oneOf({"mem", "mem-per-cpu", "mem-per-gpu"});
    const std::optional<std::uint64_t> size = given_.read(option, parseSlurmSize);
    const std::string sharing = given_.value("exclusive");
    // A size of 0 is all of a node's memory, which leaves none for another job. Slurm reserves
    // cores for the system only on a node that the job has to itself.
    if (size == 0U || given_.has("exclusive") || given_.has("core-spec")) give("exclusive", "x");
    if (!isAmongWords(sharing, "user mcs topo") && !sharing.empty())
      given_.refuse("exclusive", "It takes no value, or user, mcs or topo");
    if (!size || size == 0U) return;
    if (option == "mem-per-gpu" && layout.gpus == 0)
      given_.refuse(option, "The job asks for no GPU");
    std::uint64_t each = 1;
    if (option != "mem") each = option == "mem-per-cpu" ? layout.cpusPerTask : layout.gpus;
    const bool perTask = option == "mem-per-cpu" || (option != "mem" && layout.gpusAreForTasks);
    give(option, "R", fmt::format("rusage[mem={}MB/{}]", *size * each, perTask ? "task" : "host"));
    if (option == "mem-per-gpu") return;
    slurm_.variables.push_back(
        fmt::format("SLURM_MEM_PER_{}={}", option == "mem" ? "NODE" : "CPU", *size));
  }

  void addCounted(std::string_view option, std::string_view method) {
    const auto resources = given_.read(option, parseGenericResources);
    for (const GenericResource& one : resources.value_or(std::vector<GenericResource>())) {
      if (one.name == "gpu" && option == "gres") continue;
      if (!one.type.empty() || !isResourceName(one.name) ||
          kindOf(mainName(one.name)) != ResourceKind::OfSite)
        given_.refuse(option, "Ferry takes a resource other than GPUs only as name:count");
      give(option, "R", fmt::format("rusage[{}={}/{}]", one.name, one.count, method));
    }
  }

  void addHostChoice() {
    for (const auto& stated : {given_.read("constraint", parseSlurmConstraint),
                               given_.read("exclude", parseSlurmExclusion)}) {
      if (stated) presets_.resources.requirements.push_back(*stated);
    }
  }

  void addTimes() {
    if (const auto limit = given_.read("time", slurmTimeOf); limit > Seconds(0))
      give("time", "W", std::to_string(std::chrono::floor<std::chrono::minutes>(*limit).count()));
    if (const auto begin = given_.read("begin", parseSlurmBegin)) {
      presets_.details.begin =
          (begin->pattern ? submitter_.calendar(*begin->pattern) : submitter_.now) + begin->delay;
    }
    presets_.warning = given_.read("signal", parseSlurmSignal).value_or(WarningSignal());
    if (given_.has("hold")) give("hold", "H");
    presets_.dependency = submitter_.dependency;
    if (!presets_.dependency.empty()) presets_.details.dependency = given_.value("dependency");
    const std::string kills = lowerCase(given_.value("kill-on-invalid-dep"));
    if (!kills.empty() && kills != "yes" && kills != "no")
      given_.refuse("kill-on-invalid-dep", "It takes yes or no");
    if (kills == "yes") give("kill-on-invalid-dep", "ti");
    if (submitter_.interaction != Interaction::None)
      return give("pty", submitter_.interaction == Interaction::Terminal ? "Ip" : "I");
    // Slurm runs a job again by default if its node fails.
    const auto last =
        std::ranges::find_if(given_.all().rbegin(), given_.all().rend(),
                             [](const GivenOption& one) { return one.name.ends_with("requeue"); });
    give("requeue", last != given_.all().rend() && last->name == "no-requeue" ? "rn" : "r");
  }

  // Writes the name with the patterns of schema/logic/job_paths.h.
  [[nodiscard]] std::string pathOf(std::string_view name) const {
    const bool isArray = !presets_.details.indexes.empty();
    const auto text = [](std::string_view value) {
      std::string quoted;
      for (const char c : value) quoted += c == '%' ? std::string(kPercentPattern) : std::string{c};
      return quoted;
    };
    return fillSlurmPatterns(name, [&](char letter, unsigned width) -> std::optional<std::string> {
      switch (letter) {
        case 'j':
        case 'J':
          return numberPattern(isArray ? PathNumber::IdPlusIndex : PathNumber::Id, width);
        case 'A':
          return numberPattern(PathNumber::Id, width);
        case 'a':
          if (!isArray) return std::string(kNoTaskId);
          return numberPattern(slurm_.tasksFromZero ? PathNumber::IndexLessOne : PathNumber::Index,
                               width);
        case 'n':
        case 't':
          return std::string(std::max(width, 1U), '0');
        case 'N':
          return std::string(kHostPattern);
        case 's':
          return "batch";
        case 'u':
          return text(submitter_.user);
        case 'x':
          return text(name_);
        case '%':
          return std::string(kPercentPattern);
        default:
          return std::nullopt;
      }
    });
  }

  void addFiles() {
    if (const std::string folder = given_.value("chdir"); !folder.empty()) {
      if (folder.find('%') != kNowhere) given_.refuse("chdir", "Ferry takes no % in this path");
      // A slash at the end would show in the job's PWD.
      give("chdir", "cwd",
           folder.substr(0, std::max<std::size_t>(folder.find_last_not_of('/') + 1, 1)));
    }
    // The srun inside an interactive job opens the files itself.
    if (submitter_.interaction != Interaction::None) return;
    const bool appends = given_.read("open-mode", appendsOutput).value_or(false);
    const auto pathIn = [&](std::string_view option, std::string_view otherwise) {
      const std::string name = given_.value(option);
      if (lowerCase(name) == "none") return std::string(kNullDevice);
      if (name.ends_with('/')) given_.refuse(option, "It names a folder, and not a file");
      return pathOf(name.empty() ? otherwise : name);
    };
    const bool isArray = !presets_.details.indexes.empty();
    give("output", appends ? "o" : "oo",
         pathIn("output", isArray ? "slurm-%A_%a.out" : "slurm-%j.out"));
    giveIfSet("error", appends ? "e" : "eo", pathIn("error", ""));
    const std::string input = pathIn("input", "");
    if (input.find(kHostPattern) != kNowhere)
      given_.refuse("input", "Ferry takes no %N in this path");
    if (input != kNullDevice) giveIfSet("input", "i", input);
    presets_.details.directOutput = true;
  }

  void addSurroundings() {
    for (std::string& name :
         given_.read("mail-type", mailOptionsOf).value_or(std::vector<std::string>()))
      give("mail-type", std::move(name));
    if (given_.has("mail-type")) giveIfSet("mail-user", "u", given_.value("mail-user"));
    if (const std::string limits = upperCase(given_.value("propagate"));
        given_.has("propagate") && limits != "NONE") {
      if (!limits.empty() && limits != "ALL")
        given_.refuse("propagate", "Ferry takes only ALL or NONE");
      give("propagate", "ul");
    }
    if (given_.value("export").empty()) return;
    environment_ = *given_.read("export", parseSlurmExport);
    // A job that does not take all of the user's variables starts from those of a fresh login.
    const bool takesAll = environment_.front().kind == EnvironmentRule::Kind::All;
    if (!takesAll && upperCase(given_.value("export")) != "NIL")
      give("export", "L", submitter_.shell);
  }

  const GivenOptions& given_;
  const SlurmSubmitter& submitter_;
  Submit presets_;
  SlurmRequest& slurm_;
  std::string name_;
  std::vector<std::pair<std::string, Option>> options_;
  std::vector<EnvironmentRule> environment_;
};

}  // namespace

ParsedSubmission translateSlurmOptions(const GivenOptions& given, const SlurmSubmitter& submitter) {
  return Translator(given, submitter).translate();
}

}  // namespace ferry::syntax
