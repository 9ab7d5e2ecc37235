// The language of `bsub -w` and `bwait -w`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/condition.h"

namespace ferry::syntax {

// A step of a Condition whose jobs have yet to be found.
struct StatedStep {
  ConditionStep step;
  std::string text;  // The jobs as typed, for messages. Empty for an operator.
  JobId id;          // 0: they go by `name`.
  std::string name;
  bool nameIsPrefix = false;
  std::vector<IndexRange> indexes;
};

// In postfix order. Throws Error, which points at the place.
std::vector<StatedStep> parseDependency(std::string_view text);

}  // namespace ferry::syntax
