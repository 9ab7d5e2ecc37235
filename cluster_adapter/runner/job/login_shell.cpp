#include "cluster_adapter/runner/job/login_shell.h"

#include <fmt/core.h>
#include <unistd.h>

#include "platform/child_process.h"
#include "platform/fd.h"

namespace ferry {

JobCommand throughLoginShell(const std::string& shell, const JobCommand& command,
                             const std::string& firstOnPath) {
  Variables variables = variablesOf(command.environment);
  const std::string found = findProgram(shell, kSystemPath);
  const std::string program = shell.starts_with('/') || found.empty() ? shell : found;
  // A profile may change the folder, and most replace PATH, which led to Ferry's commands. The line
  // means the same to the Bourne shells and the C shells.
  std::string line =
      fmt::format("cd {} && exec /usr/bin/env PATH={}\"$PATH\":{}", shellWord(command.workDir),
                  firstOnPath.empty() ? "" : shellWord(firstOnPath + ':'),
                  shellWord(valueOf(variables, "PATH")));
  for (const std::string& word : command.words) line += ' ' + shellWord(word);
  variables["SHELL"] = program;
  // A leading dash in argv[0] is the only way to ask for a login that every shell accepts with -c.
  return {program,
          {'-' + program.substr(program.rfind('/') + 1), "-c", line},
          entriesOf(variables),
          command.workDir};
}

}  // namespace ferry
