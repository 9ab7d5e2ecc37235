#include "gateway/core/executor/account_admission.h"

namespace ferry {

const Account* AccountAdmission::findAccount(const AttemptEntry& entry) {
  const std::string& name = entry.attempt.execution.account;
  const auto fresh = freshUntil_.find(name);
  if (fresh != freshUntil_.end() && context_.now().steady < fresh->second)
    return context_.rules().directory.findAccount(name);
  std::vector<AttemptKey>& waiting = awaitingLookup_[name];
  if (waiting.empty()) turn_.accountLookups.push_back(name);
  waiting.push_back(entry.attempt.key);
  return nullptr;
}

std::vector<AttemptEntry*> AccountAdmission::lookedUp(const std::string& name, bool found) {
  if (found) {
    freshUntil_[name] = context_.now().steady + kFreshFor;
  } else {
    freshUntil_.erase(name);
  }
  std::vector<AttemptEntry*> entries;
  if (const auto waiting = awaitingLookup_.extract(name)) {
    for (const AttemptKey& key : waiting.mapped()) {
      if (AttemptEntry* entry = attempts_.find(key)) entries.push_back(entry);
    }
  }
  return entries;
}

std::optional<Verdict> AccountAdmission::admit(AttemptEntry& entry, const Account& account) {
  const Attempt& attempt = entry.attempt;
  const Rules& rules = context_.rules();
  // The rules are for jobs that have not started, so one that may have run is let in until that is
  // known. The spool is never touched as an account that this gateway does not serve.
  if (!attempt.mayHaveRun || rules.whyNotServed(account)) {
    if (auto refusal = rules.refuseSender(attempt.key.origin, attempt.queue)) return refusal;
    if (auto refusal = rules.refuseAccount(attempt.key.origin, attempt.queue, account))
      return refusal;
  }
  attempts_.update(entry, [&](Attempt& record) {
    record.account = account;
    record.execution.phase = Phase::Waiting;
  });
  addNewcomer(attempt.key);
  return std::nullopt;
}

std::optional<Verdict> AccountAdmission::recheck(const Attempt& attempt) const {
  const Rules& rules = context_.rules();
  if (auto refusal = rules.refuseSender(attempt.key.origin, attempt.queue)) return refusal;
  if (!attempt.account) return std::nullopt;
  return rules.refuseAccount(attempt.key.origin, attempt.queue, *attempt.account);
}

}  // namespace ferry
