// The submission hooks that `bsub -a` and LSB_ESUB_METHOD name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

struct HookCall {
  std::string name;  // Safe as part of a file's name.
  std::vector<std::string> arguments;

  bool operator==(const HookCall&) const = default;
};

// `fluent docker(image:tag, rw)`. Throws Error.
std::vector<HookCall> parseHookCalls(std::string_view text);

}  // namespace ferry::syntax
