// Carries out the core's orders, and reports each attempt's state by combining what the back end
// and the spool say of it.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "cluster_adapter/adapter.h"
#include "cluster_adapter/cluster_driver.h"
#include "cluster_adapter/helper_pool.h"
#include "cluster_adapter/spool_watch.h"

namespace ferry {

// The operations on one attempt run one at a time, so its observations are in order. An attempt is
// watched from its launch or inspection until its spool folder can no longer change.
class AttemptTracker {
 public:
  struct Parts {
    EventLoop& loop;
    HelperPool& helpers;
    SpoolWatch& watch;
    Adapter& adapter;
  };

  AttemptTracker(Parts parts, std::string spoolDir, std::function<void(Observation)> observed);

  void execute(OrderWithContent order);

  // Has a helper do a request when the attempt's earlier work is done.
  void request(const Account& account, HelperRequest request, HelperPool::Answer answer);

  // Looks at a followed attempt again, and reports it if it has changed.
  void refresh(const AttemptKey& key);

 private:
  using AdapterCall = void (Adapter::*)(std::vector<BackendJob>, Adapter::Answer);

  struct Entry {
    explicit Entry(EventLoop& loop) : retry(loop) {}

    std::list<std::function<void()>> work;  // The first operation is in progress.
    BackendJob job;
    OrderKind answering = OrderKind::Unset;
    bool followed = false;
    bool refreshWaits = false;
    int watch = 0;
    // What was last reported: the two states, the back end's reason, whether it has suspended the
    // job, and its estimate of the start.
    std::tuple<SpoolState, BackendState, std::string, bool, WallTime> reported;
    Millis nextLook{};  // The next delay when polling for a runner on another machine.
    Timer retry;
  };

  void enqueue(const AttemptKey& key, std::function<void(Entry&)> piece);
  void next(const AttemptKey& key);
  void begin(Entry& entry, OrderWithContent order);
  void askHelper(Entry& entry, decltype(HelperRequest::body) body,
                 std::function<void(HelperReply)> then);
  void askBackend(Entry& entry, AdapterCall call);
  void extend(Entry& entry, RunRequest request);
  void sendBatch(AdapterCall call, std::vector<Entry*>& batch);
  void readSpool(Entry& entry, const BackendStatus& backend);
  void report(Entry& entry, const BackendStatus& backend, HelperReply spool);
  void planNextLook(Entry& entry, const Observation& seen);
  void stopFollowing(Entry& entry);

  Parts parts_;
  std::string spoolDir_;
  std::function<void(Observation)> observed_;
  std::map<AttemptKey, Entry> entries_;
  std::list<std::pair<AdapterCall, std::vector<Entry*>>> batches_;
};

}  // namespace ferry
