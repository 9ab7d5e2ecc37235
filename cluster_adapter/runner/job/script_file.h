// Runs the copy of a script file as if the file itself had been the command.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ferry {

// What `bsub FILE argument ...` was given.
struct ScriptCall {
  std::string path;
  std::string rest;  // Shell text: arguments, redirections and the like.
};

// Nothing unless the job's script came from a file that was named as the command.
std::optional<ScriptCall> scriptCallOf(std::string_view environment, std::string_view command);

// Returns the words to execute. `interpreter` holds the words of the #! line, `copy` is a file that
// holds `script`, and the call's path is relative to the current folder.
std::vector<std::string> wordsToRun(const ScriptCall& call,
                                    const std::vector<std::string>& interpreter,
                                    std::string_view script, const std::string& copy);

}  // namespace ferry
