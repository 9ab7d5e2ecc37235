// Serves `/api/v1/events`: the stored changes of jobs' states, as server-sent events. A client is
// only a position in that log, so one that is slow or resumes costs no memory.
#pragma once

#include <atomic>
#include <map>

#include "gateway/web/access.h"
#include "gateway/web/http/server.h"
#include "gateway/web/quota.h"
#include "schema/state_changes.h"

namespace ferry::web {

// As the store's methods of these names. Both may throw std::runtime_error.
struct ChangeReader {
  std::function<EventId()> lastEvent;
  std::function<void(EventId after, const std::function<bool(StateChanges&&)>& visit)>
      scanStateChanges;
};

// Only noteStored() may be called from another thread than the loop's.
class EventStreams {
 public:
  EventStreams(EventLoop& loop, ChangeReader log) : loop_(loop), log_(std::move(log)) {}

  // Throws api::Refusal.
  void open(const HttpRequest& request, const Caller& caller, const std::string& user,
            const HttpExchange& exchange, Quota::Share share);

  // The log has grown.
  void noteStored();
  // Ends the streams of tokens that are no longer valid.
  void endInvalid();

 private:
  struct Filter {
    std::string user;  // Empty: everybody.
    JobKey job;        // With no id: any. An array stands for its elements too.

    [[nodiscard]] bool admits(const StateChange& change) const;
    auto operator<=>(const Filter&) const = default;
  };

  struct Stream {
    HttpExchange exchange;
    Caller caller;
    Filter filter;
    EventId position;  // It has been sent all that it wants up to this one.
    Quota::Share share;
  };

  // The changes that follow one position.
  struct Run {
    std::vector<std::pair<StateChange, std::string>> events;  // Each with its text.
    EventId last;
    bool isGap = false;  // The position is not in the log.
    bool hasMore = false;
  };

  void sendSoon();
  void sendAll();
  [[nodiscard]] Run readAfter(EventId position) const;
  void send(const Run& run, const std::vector<Stream*>& streams);
  void keepAlive();

  EventLoop& loop_;
  ChangeReader log_;
  std::map<std::uint64_t, Stream> streams_;
  std::uint64_t opened_ = 0;
  std::atomic<bool> wantsNotice_ = false;  // There are streams, and no sending is planned.
  SteadyTime nextSending_;
  Timer sending_{loop_};
  Timer keepAlive_{loop_};
};

}  // namespace ferry::web
