// Fetches the host lists of peers that are too large to name their hosts in a summary, and serves
// this cluster's own. The reader asks for one page at a time, so a slow link stays free for jobs.
#pragma once

#include "gateway/core/peers/message_router.h"

namespace ferry {

class HostListExchange {
 public:
  HostListExchange(const Context& context, SchedulingTables& tables, MessageRouter& router)
      : context_(context), tables_(tables), router_(router) {}

  // A new session has begun, so any page that was asked for is lost.
  void linkUp(const std::string& peer);
  void serve(const std::string& peer, const ReadHosts& read);
  void take(const std::string& peer, HostPage page);

  // Begins each fetch that is due. Call it at the end of the turn, after Channel::flush().
  void flush();
  [[nodiscard]] std::optional<SteadyTime> deadline() const { return deadline_; }

 private:
  using Pages = std::shared_ptr<const std::vector<HostPage>>;

  struct Download {
    std::optional<std::uint32_t> awaited;  // The page that has been asked for.
    std::vector<HostKind> kinds;
    std::size_t hostsAllowed = 0;
    SteadyTime began;
    // The peer's capacityGeneration when the last fetch began.
    std::optional<std::uint64_t> generation;
    SteadyTime nextRefresh;
  };

  const Context& context_;
  SchedulingTables& tables_;
  MessageRouter& router_;
  std::map<std::string, Download> downloads_;
  std::map<std::string, Pages> uploads_;  // The list that each peer is in the middle of reading.
  // Peers that ask between two polls of the back end share one list.
  Pages newest_;
  std::weak_ptr<const BackendCapacity> newestOf_;
  std::optional<SteadyTime> deadline_;
};

}  // namespace ferry
