// Runs the scenarios of this folder's text files. README.md describes their steps.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "tests/scenarios/stage.h"

namespace ferry::sim {
namespace {

struct Scenario {
  std::string name;
  std::vector<std::pair<std::string, std::string>> steps;  // Where each is written, and its text.
};

void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }

std::vector<Scenario> readScenarios() {
  constexpr std::string_view kHeading = "scenario ";
  std::vector<Scenario> scenarios;
  for (const auto& entry : std::filesystem::directory_iterator(SCENARIO_DIR)) {
    if (entry.path().extension() != ".txt" || entry.path().filename() == "CMakeLists.txt") continue;
    std::ifstream file(entry.path());
    std::string line;
    for (int number = 1; std::getline(file, line); ++number) {
      line = line.substr(0, line.find('#'));
      line.erase(line.find_last_not_of(" \t\r") + 1);
      if (line.starts_with(kHeading)) {
        scenarios.push_back({line.substr(kHeading.size())});
      } else if (!line.empty()) {
        scenarios.at(scenarios.size() - 1)
            .steps.emplace_back(fmt::format("{}:{}", entry.path().filename().string(), number),
                                line);
      }
    }
  }
  return scenarios;
}

class Scenarios : public testing::TestWithParam<Scenario> {};

TEST_P(Scenarios, Hold) {
  Stage stage;
  std::string place;
  try {
    for (const auto& [where, step] : GetParam().steps) {
      place = where + ": " + step;
      stage.perform(step);
    }
    place = "at the end";
    stage.close();
  } catch (const std::exception& error) {
    FAIL() << stage.trace() << place << "\n" << error.what();
  }
  EXPECT_GT(stage.expectationsMet(), 0);
}

INSTANTIATE_TEST_SUITE_P(Written, Scenarios, testing::ValuesIn(readScenarios()));

}  // namespace
}  // namespace ferry::sim
