#include "gateway/core/origin/screening.h"

#include <algorithm>
#include <memory>

#include "schema/bounds.h"
#include "schema/logic/content.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/path_checks.h"

namespace ferry {
namespace {

// The job class stays in memory, and these are only for people to read.
constexpr std::size_t kMostCredentialsNamed = 32;

std::string usedCredential(const syntax::VariableNames& names, const JobDetails& details,
                           std::string_view script) {
  for (const std::string_view text :
       {script, std::string_view(details.command), std::string_view(details.preExec),
        std::string_view(details.postExec)}) {
    if (const auto used = syntax::namesUsedIn(text, names); !used.empty()) return *used.begin();
  }
  const auto used = std::ranges::find_first_of(details.programVariables, names);
  return used == details.programVariables.end() ? "" : *used;
}

// The runner of 0.2.0 falls back on another folder if it cannot enter the one asked for, brings no
// program, folder or workspace along, and lets jobs overwrite each other's copies in a folder that
// they share.
SafeUnchecked safetyOf(const JobSpec& spec, const JobDetails& details) {
  if (!details.workDir.empty()) return {};
  const auto staysInside = [&](const FileCopy& copy) {
    return isRelativeJobPath(copy.remote) && !namesPrinted(copy, details) && !hasPattern(copy);
  };
  return {.inSharedFolder = details.copies.empty(),
          .inPrivateFolder = details.workspace.root.empty() && !details.copiesFolders &&
                             programOf(spec, details).empty() &&
                             std::ranges::all_of(details.copies, staysInside)};
}

Content screenOut(syntax::VariableNames names, JobSpec& spec, const JobDetails& details,
                  std::string_view script, std::string_view environment) {
  for (const std::string& named : details.namedVariables) names.erase(named);
  JobClass jobClass = *spec.jobClass;
  jobClass.safeUnchecked = safetyOf(spec, details);
  jobClass.copiesInPlace = copiesInPlace(details);
  Credentials credentials{.used =
                              usedCredential(names, details, script).substr(0, bounds::kNameBytes)};
  for (const std::string& name : names) {
    if (credentials.names.size() == kMostCredentialsNamed) break;
    credentials.names.push_back(name.substr(0, bounds::kNameBytes));
  }
  jobClass.credentials = std::move(credentials);
  spec.jobClass = std::make_shared<const JobClass>(std::move(jobClass));
  std::string screened = names.empty() ? "" : syntax::environmentWithout(environment, names);
  spec.screenedEnvironment = contentRefOf(screened);
  return {spec.screenedEnvironment->hash, std::move(screened)};
}

}  // namespace

Content screen(JobSpec& spec, const JobDetails& details, std::string_view script,
               std::string_view environment, syntax::CredentialFinder& credentials) {
  return screenOut(credentials.in(environment), spec, details, script, environment);
}

Content screenStored(JobSpec& spec, const JobDetails& details, const Ledger& ledger) {
  const auto stored = [&](const ContentRef& content) {
    return content.bytes == 0 ? "" : ledger.findContent(content).value_or("");
  };
  const std::string environment = stored(spec.environment);
  syntax::VariableNames names = syntax::credentialsIn(environment);
  // A script may be large, so it is read only if there is a credential that it could use.
  const std::string script = names.empty() ? "" : stored(spec.script);
  return screenOut(std::move(names), spec, details, script, environment);
}

const ContentRef& environmentFor(const JobSpec& spec, const Placement& placement) {
  const bool whole = placement.cluster == placement.key.origin || placement.withCredentials ||
                     spec.jobClass->credentials->names.empty();
  return whole ? spec.environment : spec.screenedEnvironment;
}

}  // namespace ferry
