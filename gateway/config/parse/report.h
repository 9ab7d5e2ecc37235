// Gathers the problems of one reading of a configuration folder.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gateway/config/loader.h"

namespace ferry::conf {

struct Place {
  Source source;
  std::size_t order = 0;  // It numbers all places in the order in which they were read.
};

// Keeps the first kMaxProblems errors and as many warnings, and drops repeats.
class Report {
 public:
  static constexpr std::size_t kMaxProblems = 1000;

  Place nextPlace(Source source) { return {std::move(source), ++places_}; }

  void add(bool isError, const Place& place, const std::string& message);
  void error(const Place& place, const std::string& message) { add(true, place, message); }
  void warn(const Place& place, const std::string& message) { add(false, place, message); }
  void note(const Place& place, const std::string& message);

  [[nodiscard]] std::size_t errors() const { return errors_; }
  [[nodiscard]] bool failed() const { return errors_ > 0; }
  // Returns the problems in the order of their places.
  [[nodiscard]] std::vector<Problem> problems() const;

 private:
  std::map<std::pair<std::size_t, std::string>, Problem> problems_;
  std::size_t places_ = 0;
  std::size_t errors_ = 0;
  std::size_t warnings_ = 0;
};

}  // namespace ferry::conf
