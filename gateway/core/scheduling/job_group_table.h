// Keeps the job groups that `bgadd` and `bgmod` have made, and puts their limits in force.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/core/origin/dispatcher.h"

namespace ferry {

class JobGroupTable {
 public:
  JobGroupTable(const Context& context, Ledger& ledger, SchedulingTables& tables,
                const JobTable& jobs, Dispatcher& dispatcher)
      : context_(context), ledger_(ledger), tables_(tables), jobs_(jobs), dispatcher_(dispatcher) {}

  void restore(JobGroup group);
  ReplyBody change(const std::string& user, const ChangeJobGroup& request);
  // One page of the groups that are stored or have unfinished jobs, from that path on.
  [[nodiscard]] JobGroupList list(const std::string& from) const;

 private:
  ReplyBody add(const std::string& user, const ChangeJobGroup& request);
  ReplyBody modify(const std::string& user, const ChangeJobGroup& request);
  ReplyBody remove(const std::string& user, const std::string& path);
  // Stores the group as the request has it, and those of its parents that the user may own.
  ReplyBody store(const std::string& user, const ChangeJobGroup& request);

  [[nodiscard]] const JobGroup* find(std::string_view path) const;
  // Whether the user is an administrator, or owns the group or one above it.
  [[nodiscard]] bool controls(const std::string& user, std::string_view path) const;
  // The refusal, if the user may not become the owner of a group that is not stored.
  [[nodiscard]] std::optional<Failure> refuseOwner(const std::string& user,
                                                   const std::string& path) const;
  [[nodiscard]] std::optional<Failure> refuseLimit(const ChangeJobGroup& request) const;
  [[nodiscard]] JobGroupStatus statusOf(const std::string& path) const;

  const Context& context_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  const JobTable& jobs_;
  Dispatcher& dispatcher_;
  std::map<std::string, JobGroup, std::less<>> groups_;
  std::map<std::string, std::size_t> owned_;  // How many groups each user has.
};

}  // namespace ferry
