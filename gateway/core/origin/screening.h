// Works out, once for each job, what of it may leave its origin.
#pragma once

#include <string>
#include <string_view>

#include "gateway/core/state/ledger.h"
#include "gateway/syntax/submit/credentials.h"

namespace ferry {

// Fills in the spec's screened environment, and the credentials and `safeUnchecked` of its job
// class. Returns that environment, for the caller to offer to the ledger once a job holds it.
Content screen(JobSpec& spec, const JobDetails& details, std::string_view script,
               std::string_view environment, syntax::CredentialFinder& credentials);

// The same for a job whose script and environment are stored.
Content screenStored(JobSpec& spec, const JobDetails& details, const Ledger& ledger);

// The environment that the placement's cluster is given.
const ContentRef& environmentFor(const JobSpec& spec, const Placement& placement);

}  // namespace ferry
