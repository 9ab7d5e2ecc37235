#include "gateway/syntax/slurm/directives.h"

#include <fmt/core.h>

#include <array>

#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr std::string_view kSlurmMark = "#SBATCH";

// Unlike in a shell, a backslash also counts inside quotes, and `#` ends the line inside a word
// too.
std::string takeDirectiveWord(std::string_view& text) {
  std::string word;
  char quote = '\0';
  while (!text.empty() && (quote != '\0' || kBlanks.find(text.front()) == kNowhere)) {
    const char next = text.front();
    text.remove_prefix(1);
    if (next == '\\') {
      word += text.substr(0, 1);
      text.remove_prefix(text.empty() ? 0 : 1);
    } else if (next == quote) {
      quote = '\0';
    } else if (quote == '\0' && (next == '"' || next == '\'')) {
      quote = next;
    } else if (quote == '\0' && next == '#') {
      text = {};
    } else {
      word += next;
    }
  }
  if (quote != '\0') throw Error("A quote is not closed");
  return word;
}

std::vector<std::string> directiveWords(std::string_view text) {
  checkBound("The line", text.size(), 4 * bounds::kExpressionBytes);
  if (text.find('\0') != kNowhere) throw Error("A NUL byte is not text");
  std::vector<std::string> words;
  for (text = trim(text); !text.empty() && !text.starts_with('#'); text = trim(text))
    words.push_back(takeDirectiveWord(text));
  if (!words.empty() && (lowerCase(words[0]) == "hetjob" || lowerCase(words[0]) == "packjob"))
    throw Unsupported("A heterogeneous job");
  return words;
}

constexpr auto kOptionVariables = std::to_array<OptionVariable>({
    {"ACCOUNT", "account"},
    {"ARRAY_INX", "array"},
    {"BATCH", "batch"},
    {"BURST_BUFFER", "bb"},
    {"CLUSTERS", "clusters"},
    {"CLUSTER_CONSTRAINT", "cluster-constraint"},
    {"CONSTRAINT", "constraint"},
    {"CONTAINER", "container"},
    {"CORE_SPEC", "core-spec"},
    {"CPUS_PER_GPU", "cpus-per-gpu"},
    {"DISTRIBUTION", "distribution"},
    {"ERROR", "error"},
    {"EXCLUSIVE", "exclusive", true},
    {"EXPORT", "export"},
    {"GPUS", "gpus"},
    {"GPUS_PER_NODE", "gpus-per-node"},
    {"GPUS_PER_SOCKET", "gpus-per-socket"},
    {"GPUS_PER_TASK", "gpus-per-task"},
    {"GPU_BIND", "gpu-bind"},
    {"GRES", "gres"},
    {"HINT", "hint"},
    {"IGNORE_PBS", "ignore-pbs", true},
    {"INPUT", "input"},
    {"JOB_NAME", "job-name"},
    {"MEM_PER_CPU", "mem-per-cpu"},
    {"MEM_PER_GPU", "mem-per-gpu"},
    {"MEM_PER_NODE", "mem"},
    {"NETWORK", "network"},
    {"NO_REQUEUE", "no-requeue", true},
    {"OPEN_MODE", "open-mode"},
    {"OUTPUT", "output"},
    {"PARTITION", "partition"},
    {"QOS", "qos"},
    {"REQUEUE", "requeue", true},
    {"RESERVATION", "reservation"},
    {"SIGNAL", "signal"},
    {"THREADS_PER_CORE", "threads-per-core"},
    {"TIMELIMIT", "time"},
    {"TRES_PER_TASK", "tres-per-task"},
    {"WAIT", "wait", true},
});

}  // namespace

std::vector<SlurmDirective> slurmDirectives(std::string_view script) {
  constexpr std::size_t kMostWords = 20'000;
  std::vector<SlurmDirective> directives;
  std::size_t words = 0;
  script = withoutByteOrderMark(script);
  for (std::size_t number = 1; !script.empty(); ++number) {
    const std::string_view line = takeUntil(script, '\n');
    if (!trim(line).empty() && !trim(line).starts_with('#')) break;
    if (!line.starts_with(kSlurmMark)) continue;
    SlurmDirective directive{fmt::format("{} on line {}", kSlurmMark, number)};
    try {
      directive.words = directiveWords(line.substr(kSlurmMark.size()));
      checkBound("The script's options", words += directive.words.size(), kMostWords, "words");
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", directive.place, error.what()));
    }
    if (!directive.words.empty()) directives.push_back(std::move(directive));
  }
  return directives;
}

std::span<const OptionVariable> slurmOptionVariables() { return kOptionVariables; }

}  // namespace ferry::syntax
