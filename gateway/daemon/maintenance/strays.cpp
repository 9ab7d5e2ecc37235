#include "gateway/daemon/maintenance/strays.h"

#include <exception>
#include <set>

#include "cluster_adapter/survey.h"
#include "gateway/config/name_service.h"

namespace ferry {
namespace {

bool hasEnded(const Store& store, const AttemptKey& key) {
  const std::optional<JobView> job = store.findEnded({"", key.id, key.index});
  return job && job->lastAttempt.epoch == key.epoch && job->lastAttempt.attempt >= key.attempt;
}

// Leaves out the attempts whose folders only wait to be removed. Such a folder can outlast its
// job's history, and must not bring the job back.
void dropReleased(const Store& store, std::vector<JobManifest>& strays) {
  std::set<AttemptKey> released;
  store.scanCleanups(WallTime::min(), [&](const CleanupTask& cleanup) {
    if (cleanup.kind == CleanupKind::RemoveAttemptFolder) released.insert(cleanup.key);
    return true;
  });
  std::erase_if(strays,
                [&](const JobManifest& manifest) { return released.contains(manifest.key); });
}

}  // namespace

std::vector<JobManifest> findStrays(const std::string& cluster, const DriverSettings& driver,
                                    ClockedCore& core, const Store& store, const Accounts& accounts,
                                    const Log& log) {
  // A store error is kept and rethrown afterwards, because surveySpool() would take it for a
  // problem of the spool and go on.
  std::exception_ptr storeFailure;
  const auto isKnown = [&](const AttemptKey& key) {
    try {
      return core->hasAttempt(key) || hasEnded(store, key);
    } catch (const StoreError&) {
      storeFailure = std::current_exception();
      return true;
    }
  };
  const auto accountOf = [&](Uid uid) {
    const std::optional<Account> known = accounts.lastKnown(uid);
    return known ? known : lookUpAccount(uid);
  };
  Survey survey =
      surveySpool(driver, {.origin = cluster, .accountOf = accountOf, .isKnown = isKnown});
  if (storeFailure) std::rethrow_exception(storeFailure);
  for (const std::string& problem : survey.problems) log.warn("in the spool: " + problem);
  if (!survey.strays.empty()) dropReleased(store, survey.strays);
  return std::move(survey.strays);
}

}  // namespace ferry
