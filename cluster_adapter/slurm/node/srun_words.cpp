#include "cluster_adapter/slurm/node/srun_words.h"

#include "cluster_adapter/text.h"

namespace ferry::slurm {
namespace {

constexpr std::string_view kLettersWithValue = "AbBcCdDeFGiJLmMnNopqrStTwWx";
constexpr std::string_view kLettersWithOptionalValue = "IkK";

// These take a value only after `=`, if at all. Any other long option takes the next word.
bool isSwitch(std::string_view name) {
  return isOneOf(name, {"bcast",
                        "compress",
                        "consolidate-segments",
                        "contiguous",
                        "disable-status",
                        "exact",
                        "exclusive",
                        "external-launcher",
                        "help",
                        "hold",
                        "immediate",
                        "kill-on-bad-exit",
                        "label",
                        "nice",
                        "no-allocate",
                        "no-kill",
                        "oom-kill-step",
                        "overcommit",
                        "overlap",
                        "oversubscribe",
                        "preserve-env",
                        "propagate",
                        "pty",
                        "quiet",
                        "quit-on-interrupt",
                        "reboot",
                        "send-libs",
                        "spread-job",
                        "spread-segments",
                        "stepmgr",
                        "test-only",
                        "unbuffered",
                        "usage",
                        "use-min-nodes",
                        "verbose",
                        "version",
                        "wait-for-children",
                        "whole",
                        "x11"});
}

struct SrunOption {
  std::string name;  // The last letter of a group of short options, or a long option's name.
  std::optional<std::string> value;
  bool takesNextWord = false;
};

SrunOption readSrunOption(const std::string& word) {
  if (word.starts_with("--")) {
    const std::size_t equals = word.find('=');
    if (equals != std::string::npos) return {word.substr(2, equals - 2), word.substr(equals + 1)};
    return {.name = word.substr(2), .takesNextWord = !isSwitch(word.substr(2))};
  }
  for (std::size_t at = 1; at < word.size(); ++at) {
    if (kLettersWithOptionalValue.find(word[at]) != std::string_view::npos) break;
    if (kLettersWithValue.find(word[at]) == std::string_view::npos) continue;
    if (at + 1 == word.size()) return {.name = {word[at]}, .takesNextWord = true};
    return {{word[at]}, word.substr(at + 1)};
  }
  return {};
}

}  // namespace

StepCall readSrunWords(std::span<const std::string> words) {
  StepCall call{.workDirOption = "--chdir="};
  std::size_t next = 0;
  while (next < words.size() && words[next].starts_with('-') && words[next] != "--") {
    SrunOption option = readSrunOption(words[next++]);
    if (isOneOf(option.name, {"multi-prog", "bcast"})) call.unwrappable = "--" + option.name;
    if (option.takesNextWord && next < words.size()) option.value = words[next++];
    if (option.name == "D" || option.name == "chdir") call.workDir = option.value.value_or("");
    if (option.name == "jobid") call.jobId = option.value.value_or("");
    if (isOneOf(option.name, {"o", "e", "i", "out", "err", "output", "error", "input"}))
      call.fileNames.push_back(next - 1);
  }
  call.options.assign(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(next));
  if (next < words.size() && words[next] == "--") ++next;
  call.command.assign(words.begin() + static_cast<std::ptrdiff_t>(next), words.end());
  return call;
}

}  // namespace ferry::slurm
