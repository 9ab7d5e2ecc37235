#include "cluster_adapter/runner/job/login_shell.h"

#include <fmt/core.h>
#include <unistd.h>

#include "platform/child_process.h"
#include "platform/fd.h"

namespace ferry {

void execThroughLoginShell(const std::string& shell, const std::vector<std::string>& words,
                           const std::string& workDir, Variables variables) {
  const std::string found = findProgram(shell, kSystemPath);
  const std::string program = shell.starts_with('/') || found.empty() ? shell : found;
  // A profile may change the folder, and most replace PATH, which led to Ferry's commands. The line
  // means the same to the Bourne shells and the C shells.
  std::string line = fmt::format("cd {} && exec /usr/bin/env PATH=\"$PATH\":{}", shellWord(workDir),
                                 shellWord(valueOf(variables, "PATH")));
  for (const std::string& word : words) line += ' ' + shellWord(word);
  variables["SHELL"] = program;
  // A leading dash in argv[0] is the only way to ask for a login that every shell accepts with -c.
  std::vector<std::string> arguments = {'-' + program.substr(program.rfind('/') + 1), "-c", line};
  std::vector<std::string> environment = entriesOf(variables);
  ::execve(program.c_str(), nullTerminated(arguments).data(), nullTerminated(environment).data());
  throwErrno("the login shell " + program);
}

}  // namespace ferry
