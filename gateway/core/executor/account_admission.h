// Finds the local account that a peer's job is to run as, and decides whether it may.
#pragma once

#include <map>
#include <vector>

#include "gateway/core/executor/attempt_table.h"

namespace ferry {

class AccountAdmission {
 public:
  // How long one lookup of an account serves the jobs that follow it.
  static constexpr Seconds kFreshFor{5};

  AccountAdmission(const Context& context, Turn& turn, AttemptTable& attempts)
      : context_(context), turn_(turn), attempts_(attempts) {}

  // The attempt's account, if it was looked up a moment ago. Otherwise this asks for a lookup and
  // returns null, and lookedUp() later returns the attempt.
  const Account* findAccount(const AttemptEntry& entry);
  // `found` is false if the lookup gave no account. Returns the attempts that still wait for it.
  std::vector<AttemptEntry*> lookedUp(const std::string& name, bool found);

  // Makes the attempt Waiting, or returns the refusal.
  std::optional<Verdict> admit(AttemptEntry& entry, const Account& account);
  // The refusal, if the rules now in force would not admit the attempt.
  [[nodiscard]] std::optional<Verdict> recheck(const Attempt& attempt) const;

  // A newcomer has been admitted, and its origin has yet to hear whether it may wait here.
  void addNewcomer(const AttemptKey& key) { newcomers_.push_back(key); }
  std::vector<AttemptKey> takeNewcomers() { return std::exchange(newcomers_, {}); }

 private:
  const Context& context_;
  Turn& turn_;
  AttemptTable& attempts_;
  std::map<std::string, std::vector<AttemptKey>> awaitingLookup_;
  std::map<std::string, SteadyTime> freshUntil_;
  std::vector<AttemptKey> newcomers_;
};

}  // namespace ferry
