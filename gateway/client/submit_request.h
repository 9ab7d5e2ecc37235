// What a submission takes from the settings and from the process that makes it.
#pragma once

#include "gateway/client/hooks.h"
#include "gateway/syntax/values.h"

namespace ferry {

// Fills in the queue and the project from the settings, where no option names them.
void applyDefaults(Submit& request, const ClientConfig& config);

// The cluster, and the job inside which this process runs. Throws syntax::Error.
syntax::JobScope scopeOf(const ClientConfig& config);
// Makes that job's id in the request's -w mean that job, also if this cluster has received it.
void qualifyDependency(Submit& request, const ClientConfig& config);

// This process's host, folder, umask and environment, read once for any number of submissions.
class SubmitContext {
 public:
  SubmitContext();

  Submit requestFor(const syntax::ParsedSubmission& submission, const Hooks& hooks);

 private:
  std::string host_;
  std::string folder_;
  std::uint32_t umask_;
  std::optional<std::string> wholeEnvironment_;
};

}  // namespace ferry
