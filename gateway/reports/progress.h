// Shows the progress of a long copy to a person at a terminal.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "schema/verdict.h"

namespace ferry {

// Returns a bar such as `[#####.....]`, for a fraction from 0 to 1.
std::string progressBar(double part);

// Returns a text such as `[#####.....]  50%  1 G of 2 G`, or just `1 G` if the total is not known.
std::string progressText(Copied copied);

// Keeps one line up to date on standard error, and erases it when destroyed. It shows nothing if
// standard error is not a terminal, or if the work ends within half a second.
class ProgressLine {
 public:
  // `measure` is called on another thread, and must not throw. While it gives nothing, nothing is
  // shown.
  ProgressLine(std::string label, std::function<std::optional<Copied>()> measure);

 private:
  std::jthread thread_;
};

}  // namespace ferry
