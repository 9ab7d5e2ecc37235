// The kernel's files of named numbers, such as /proc/meminfo.
#pragma once

#include <cstdint>
#include <fstream>
#include <limits>
#include <map>
#include <string>

namespace ferry {

// Each line is a name and a number. Other lines are left out, and a file that cannot be read is
// empty.
class Figures {
 public:
  explicit Figures(const std::string& path) {
    std::ifstream file(path);
    for (std::string name; file >> name;) {
      if (std::uint64_t value = 0; file >> value) values_[name] = value;
      file.clear(file.rdstate() & ~std::ios::failbit);
      file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    }
  }

  [[nodiscard]] bool empty() const { return values_.empty(); }

  // Zero if there is none.
  std::uint64_t operator[](const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? 0 : found->second;
  }

 private:
  std::map<std::string, std::uint64_t> values_;
};

}  // namespace ferry
