#include "cluster_adapter/runner/job/script_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "cluster_adapter/text.h"
#include "platform/child_process.h"
#include "schema/logic/script_file.h"

namespace ferry {
namespace {

using Words = std::vector<std::string>;
constexpr auto kNowhere = std::string_view::npos;

// The #! line up to its shell's name, if that shell keeps $0 in a file that it reads with `.`.
Words bourneShellOf(const Words& interpreter) {
  Words shell;
  for (const std::string& text : interpreter) {
    for (const std::string_view word : partsOf(text, " \t")) {
      shell.emplace_back(word);
      if (isOneOf(word.substr(word.rfind('/') + 1), {"sh", "bash", "dash", "ksh"})) return shell;
    }
  }
  return {};
}

// A script that tests whether it is sourced would find the copy's folder instead of its own, or act
// as a library and do nothing.
bool noticesBeingSourced(std::string_view script) {
  return mentions(script, {"BASH_SOURCE", "(return"});
}

bool isReadableFile(const std::string& path) {
  const auto status = statusAt(path);
  return status && S_ISREG(status->st_mode) && ::access(path.c_str(), R_OK) == 0;
}

bool holds(const std::string& path, std::string_view script) {
  const std::string text = readUpTo(openFile(path, O_RDONLY).get(), script.size() + 1);
  return text == script || text + '\n' == script;
}

Words withScript(Words words, const std::string& path, std::string_view script,
                 const std::string& copy) {
  if (!isReadableFile(path)) {
    words.push_back(copy);
  } else if (bourneShellOf(words).empty() || noticesBeingSourced(script)) {
    words.push_back(holds(path, script) ? path : copy);
  } else {
    if (words.back() == "-" || words.back() == "--") words.pop_back();  // They would hide -c.
    words.insert(words.end(), {"-c", ". " + shellWord(copy), path});
  }
  return words;
}

}  // namespace

std::optional<ScriptCall> scriptCallOf(std::string_view environment, std::string_view command) {
  const std::string entries = '\0' + std::string(environment);
  const std::string head = '\0' + std::string(kScriptFileVariable) + '=';
  const std::size_t found = entries.rfind(head);
  if (found == kNowhere) return std::nullopt;
  const std::size_t from = found + head.size();
  const std::string path = entries.substr(from, entries.find('\0', from) - from);
  if (path.empty() || !command.starts_with(path)) return std::nullopt;
  return ScriptCall{path, std::string(command.substr(path.size()))};
}

Words wordsToRun(const ScriptCall& call, const Words& interpreter, std::string_view script,
                 const std::string& copy) {
  Words words = withScript(interpreter, call.path, script, copy);
  if (call.rest.empty()) return words;
  std::string line = call.rest.find_first_of("|&;\n") == kNowhere ? "exec" : "";
  for (const std::string& word : words) line += ' ' + shellWord(word);
  // The script's own shell reads the line, since another would drop exported functions.
  Words shell = bourneShellOf(interpreter);
  if (shell.empty()) shell = {"/bin/sh"};
  shell.insert(shell.end(), {"-c", line + call.rest});
  return shell;
}

}  // namespace ferry
