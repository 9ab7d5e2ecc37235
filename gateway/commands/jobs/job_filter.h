// The options of `bjobs` and `bhist` that select jobs, where the gateway's own filter does not.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gateway/client/client.h"
#include "gateway/commands/jobs/time_interval.h"
#include "gateway/commands/site/grouped_hosts.h"
#include "gateway/syntax/options.h"

namespace ferry {

class ListingFilter {
 public:
  // `here` is the name of this cluster. Throws syntax::Error.
  ListingFilter(const syntax::Arguments& arguments, std::string here, Client& client);

  // Asks for the details and verdicts that passes() needs.
  void prepare(ListJobs& request) const;
  bool passes(const JobView& job);
  // Throws syntax::Error if a queue, an application or a host was named that does not exist. Call
  // it after the listing, since the name of an ended job's host may be known from that job alone.
  void checkNames(Client& client, bool anyPassed) const;

 private:
  [[nodiscard]] bool passesRequests(const JobView& job) const;
  [[nodiscard]] bool passesTimes(const JobView& job) const;
  [[nodiscard]] bool isAt(const JobView& job, const std::string& place) const;

  const syntax::Arguments& arguments_;
  std::string here_;
  std::vector<std::string> places_;  // The words of -m, but for those of `grouped_`.
  GroupedHosts grouped_;
  std::set<std::string> placesSeen_;
  std::optional<TimeInterval> submitted_;
  std::optional<TimeInterval> started_;
  std::optional<TimeInterval> ended_;
};

}  // namespace ferry
