#include "cluster_adapter/runner/environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "cluster_adapter/runner/report.h"
#include "schema/job_paths.h"
#include "schema/script_file.h"

namespace ferry {
namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

// Past this LSF leaves LSB_HOSTS out, and programs read LSB_MCPU_HOSTS.
constexpr std::size_t kHostListBytes = 4096;

// What the submitter's terminal, or a job that submits, must not pass on.
constexpr std::array<std::string_view, 10> kNeverInherited = {"TERM",
                                                              "OLDPWD",
                                                              "LSB_HOSTS",
                                                              "LSB_OUTPUTFILE",
                                                              "LSB_ERRORFILE",
                                                              "LSB_JOBINDEX_END",
                                                              "LSB_JOBINDEX_STEP",
                                                              "LSB_EFFECTIVE_RSRCREQ",
                                                              "LSB_INTERACTIVE",
                                                              "LSB_USER_GROUP"};

void set(Variables& variables, std::string_view entry) {
  const std::size_t equals = entry.find('=');
  if (equals == 0 || equals == std::string_view::npos) return;
  variables[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
}

Variables submittedVariables(const Assignment& assignment) {
  Variables variables;
  for (std::string_view rest = assignment.environment; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find('\0'));
    set(variables, entry);
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
  }
  const bool forwarded = assignment.sheet.key.origin != assignment.sheet.cluster;
  std::erase_if(variables, [&](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("LSB_SUB_") || name.starts_with("SLURM_") ||
           (forwarded && (name.starts_with("FERRY_") || name.starts_with("LSF_"))) ||
           std::ranges::find(kNeverInherited, name) != kNeverInherited.end();
  });
  return variables;
}

Variables runVariables(const RunSheet& sheet, const RunStart& start, const std::string& hostFile) {
  const Terms& terms = *sheet.spec.terms;
  const std::string tasks = std::to_string(terms.tasks);
  Variables variables = {{"HOME", sheet.account.home},
                         {"USER", sheet.account.name},
                         {"LOGNAME", sheet.account.name},
                         {"PWD", start.workDir},
                         {"FERRY_JOB", fmt::format("{}@{}", sheet.key.id.value, sheet.key.origin)},
                         {"LS_JOBPID", std::to_string(start.pid)},
                         {"LS_SUBCWD", sheet.details.submitDir},
                         {"LS_EXECCWD", start.workDir},
                         {"LSB_JOBID", std::to_string(sheet.key.id.value)},
                         {"LSB_JOBINDEX", std::to_string(sheet.key.index)},
                         {"LSB_BATCH_JID", batchJobId(sheet.key)},
                         {"LSB_JOBNAME", sheet.spec.name},
                         {"LSB_QUEUE", sheet.queue},
                         {"LSB_PROJECT_NAME", terms.project},
                         {"LSB_SUB_HOST", sheet.spec.fromHost},
                         {"LSB_SUB_CLUSTER", sheet.key.origin},
                         {"LSB_EXEC_CLUSTER", sheet.cluster},
                         {"LSB_MCPU_HOSTS", fmt::format("{} {}", start.host, tasks)},
                         {"LSB_DJOB_NUMPROC", tasks},
                         {"LSB_MAX_NUM_PROCESSORS", tasks},
                         {"LSB_DJOB_HOSTFILE", hostFile},
                         {"LSB_DJOB_RANKFILE", hostFile}};
  if (terms.tasks * (start.host.size() + 1) <= kHostListBytes) {
    std::string& hosts = variables["LSB_HOSTS"] = start.host;
    for (std::uint32_t task = 1; task < terms.tasks; ++task) hosts += " " + start.host;
  }
  const auto addFile = [&](const char* name, const OutputFile& file) {
    if (file.path.empty()) return;
    variables[name] =
        resolveJobFile(file.path, sheet.key, wantedWorkDir(sheet.key, sheet.spec, sheet.details),
                       sheet.details.home);
  };
  addFile("LSB_OUTPUTFILE", sheet.details.output);
  addFile("LSB_ERRORFILE", sheet.details.error);
  if (!terms.userGroup.empty()) variables["LSB_USER_GROUP"] = terms.userGroup;
  return variables;
}

}  // namespace

std::vector<std::string> jobEnvironment(const Assignment& assignment, const RunStart& start,
                                        const std::string& hostFile,
                                        const std::vector<std::string>& inherited) {
  Variables variables = submittedVariables(assignment);
  variables.erase(std::string(kScriptFileVariable));
  for (const std::string& entry : inherited) {
    if (entry.starts_with("SLURM_")) set(variables, entry);
  }
  for (const std::string& entry : assignment.sheet.siteEnvironment) set(variables, entry);
  for (auto& [name, value] : runVariables(assignment.sheet, start, hostFile)) {
    variables[name] = std::move(value);
  }
  const auto commands = variables.find("LSF_BINDIR");
  variables.try_emplace("PATH", (commands == variables.end() ? "" : commands->second + ":") +
                                    "/usr/local/bin:/usr/bin:/bin");
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + value);
  return entries;
}

}  // namespace ferry
