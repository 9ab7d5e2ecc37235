// The benchmark's figures: as lines, as JSON and as a plot.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ferry::bench {

using Samples = std::vector<double>;

// It is seen at once, also through a pipe.
void printLine(const std::string& line);

// By the nearest rank. There is a sample.
double percentile(Samples samples, std::size_t percent);
inline double median(const Samples& samples) { return percentile(samples, 50); }

enum class Better : bool { Less, More };

// The same work on Ferry and on a rival or a floor, with one sample of each for every round.
struct Comparison {
  std::string what;
  std::string rival;
  Better better = Better::More;
  double target = 0;  // For the advantage.
  Samples ours;
  Samples theirs;

  // How many times better Ferry was, round by round.
  [[nodiscard]] Samples advantages() const;
};

// Prints each figure as it comes.
class Scores {
 public:
  void atLeast(std::string_view what, double figure, double target);
  void under(std::string_view what, double figure, double target);
  // For a figure that has no target.
  void show(std::string_view what, double figure) { add({std::string(what), figure}); }
  void compare(Comparison comparison);

  [[nodiscard]] bool allMet() const { return allMet_; }
  [[nodiscard]] std::string json() const;
  // An SVG of the comparisons. Empty if there are none.
  [[nodiscard]] std::string plot() const;

 private:
  struct Figure {
    std::string what;
    double value = 0;
    std::string target;
    bool met = true;
  };

  void add(Figure figure);

  std::vector<Figure> figures_;
  std::vector<Comparison> comparisons_;
  bool allMet_ = true;
};

}  // namespace ferry::bench
