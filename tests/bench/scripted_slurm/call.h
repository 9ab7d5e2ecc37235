// One run of a Slurm command, and its options.
#pragma once

#include <sys/types.h>

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::bench {

struct SlurmCall {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<std::string> words;  // The first is the command's name.
  std::vector<std::string> environment;
  std::string input;

  // Empty if it is not set.
  [[nodiscard]] std::string variable(std::string_view name) const;
};

// The command prints this and exits with 1, as the real one would.
class SlurmRefusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The real command may know this option or field, and the scripted one does not. It ends the
// controller, so that nothing is measured against a wrong answer.
class Unscripted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class SlurmOptions {
 public:
  // `known` lists the options as in `all,a local states=,t`: the name, with `=` if it takes a
  // value, and then any letter. Throws Unscripted.
  SlurmOptions(const SlurmCall& call, std::string_view known);

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  // Empty if it was not given.
  [[nodiscard]] std::string value(std::string_view name) const;
  [[nodiscard]] std::size_t number(std::string_view name, std::size_t otherwise) const;
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }

 private:
  std::map<std::string, std::string, std::less<>> values_;
  std::vector<std::string> operands_;
};

// Whether a list with commas is empty or has the word, in any letter case.
bool isAllowedBy(std::string_view list, std::string_view word);
bool isSameWord(std::string_view a, std::string_view b);

}  // namespace ferry::bench
