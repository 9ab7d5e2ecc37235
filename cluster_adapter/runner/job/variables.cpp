#include "cluster_adapter/runner/job/variables.h"

#include <unistd.h>

#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"

namespace ferry {

Variables variablesOf(const std::vector<std::string>& entries) {
  Variables variables;
  for (const std::string& entry : entries) {
    const std::size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    variables[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return variables;
}

std::vector<std::string> entriesOf(const Variables& variables) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + value);
  return entries;
}

std::string valueOf(const Variables& variables, std::string_view name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

std::vector<std::string> copiedParts(std::string_view text, std::string_view separators) {
  const std::vector<std::string_view> parts = partsOf(text, separators);
  return {parts.begin(), parts.end()};
}

std::string findProgram(std::string_view name, std::string_view path) {
  for (const std::string& folder : copiedParts(path, ":")) {
    std::string program = pathIn(folder, name);
    if (folder.starts_with('/') && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return "";
}

}  // namespace ferry
