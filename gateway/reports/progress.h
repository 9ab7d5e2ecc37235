// How far a long copy has got, for a person at a terminal.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace ferry {

struct Copied {
  std::uint64_t bytes = 0;
  std::uint64_t totalBytes = 0;  // 0: not known.
};

// `[#####.....]`, for a part from 0 to 1.
std::string progressBar(double part);

// `[#####.....]  50%  1 G of 2 G`, or with no total `1 G`.
std::string progressText(Copied copied);

// Keeps one line up to date on standard error, and takes it away at its end. It shows nothing
// unless that is a terminal, nor for work that is over in half a second.
class ProgressLine {
 public:
  // `measure` is called on another thread, and must not throw.
  ProgressLine(std::string label, std::function<Copied()> measure);

 private:
  std::jthread painter_;
};

}  // namespace ferry
