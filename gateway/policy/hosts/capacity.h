// What this gateway believes about the room in each cluster.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "gateway/policy/hosts/forecast.h"
#include "gateway/policy/hosts/host_pool.h"
#include "gateway/policy/placement/peer_folders.h"
#include "gateway/policy/reservations/reservations.h"
#include "schema/peer.h"

namespace ferry {

// What one queue of one cluster can take. It points into the Capacity, and is valid only until that
// changes.
struct Room {
  Hosts hosts;  // What is left after the jobs that are there or on their way.
  std::uint64_t slots = 0;
  std::uint64_t freeSlots = 0;
  bool hasBacklog = false;
  std::uint64_t backlogJobs = 0;
  std::uint64_t backlogTasks = 0;
  std::span<const std::string> abilities;
  bool allowsExclusive = false;
  RunLimits ceilings;
  std::string_view problem;         // Not empty: the back end does not answer.
  std::uint64_t reservedSlots = 0;  // Idle slots of reservations. They are not in `freeSlots`.
  // A reservation is active or still to come, and there is no scheduler to keep other jobs out of
  // its way, so Ferry must.
  bool expectsReservation = false;
  std::uint64_t waitingTasks = 0;  // In the back end's queue.
  bool congested = false;          // Too many jobs are on their way there.
};

Room roomOf(const Hosts& hosts);

struct Load {
  std::uint64_t jobs = 0;
  std::uint64_t tasks = 0;

  void count(Sign sign, std::uint64_t itsTasks) {
    adjust(jobs, sign, 1);
    adjust(tasks, sign, itsTasks);
  }
};

// The jobs of one queue that have not started. A cluster's own jobs and the received ones have
// separate backlogs. Otherwise its own jobs would fill each free place before a peer had heard of
// it.
struct QueueLoad {
  Load held;             // Received, and not yet given to the back end.
  Load forReservations;  // The same for jobs with -U, which IMPT_JOBBKLG does not count.
  Load receivedInBackend;
  Load ownInBackend;
};

// The kind of job that the room is wanted for, which decides the backlog that counts. A ReceivedJob
// has been received and waits at this gateway, and a PeersJob is one that a peer may yet send.
enum class Backlogged : std::uint8_t { OwnJob, ReceivedJob, PeersJob };

// The room in this cluster: what the back end last reported, less the jobs that it does not count.
class LocalCapacity {
 public:
  Reservations reservations;
  // What running jobs take, and until when. It is kept only if the back end queues no jobs, and
  // leaves out the jobs that run in a reservation.
  HoldTotals holds;

  void update(BackendCapacity backend, const std::string& cluster);
  // Adds or removes a job that the back end's free figures do not allow for.
  void count(const std::string& backendQueue, const std::shared_ptr<const JobClass>& jobClass,
             Sign sign);
  QueueLoad& loadOf(const std::string& queue) { return loads_[queue]; }

  [[nodiscard]] const BackendCapacity& backend() const { return backend_; }
  [[nodiscard]] QueueLoad load(std::string_view queue) const;
  [[nodiscard]] const HostPool& pool(const std::string& backendQueue) const;
  [[nodiscard]] Room room(const Config& config, const QueueConfig& queue, Backlogged job) const;
  [[nodiscard]] std::vector<ResourceHold> allHolds() const;
  // The idle slots of active reservations that the back end still reports as free.
  [[nodiscard]] std::uint64_t reservedSlots(const Config& config) const;
  // The whole cluster's hosts, as commands and peers are shown them.
  [[nodiscard]] Hosts allHosts(const Config& config) const;

 private:
  [[nodiscard]] const BackendQueue* findQueue(const std::string& backendQueue) const;
  HostPool& makePool(const std::string& backendQueue) const;
  void describe(const std::string& backendQueue, HostPool& pool) const;

  BackendCapacity backend_;
  std::string cluster_;
  HostPool all_;
  mutable std::map<std::string, HostPool> pools_;  // By BACKEND_QUEUE, each made when first used.
  std::map<std::string, QueueLoad, std::less<>> loads_;
};

// LSF's default for IMPT_JOBBKLG.
inline constexpr std::uint64_t kDefaultBacklog = 50;

// IMPT_JOBBKLG and IMPT_TASKBKLG with their defaults. Nothing if no job may wait.
std::optional<Load> backlogCap(const Config& config, const QueueConfig& queue);

// A peer's last summary, less what is on its way there.
class PeerCapacity {
 public:
  // Jobs are placed only while this is set: over a live, reconciled link with a fresh summary.
  bool usable = false;

  void update(Summary summary, const std::string& cluster);
  void noteSent(Sequence sequence, const std::string& queue,
                std::shared_ptr<const JobClass> jobClass, bool toWait);
  void forgetSent();
  // Keeps or frees the room for a job that is about to be sent.
  void reserve(const std::string& queue, std::shared_ptr<const JobClass> jobClass, bool toWait,
               Sign sign) {
    count({{}, queue, std::move(jobClass), toWait}, sign);
  }

  [[nodiscard]] const std::optional<Summary>& summary() const { return summary_; }
  // Nothing if there is no summary yet, or it offers no such queue.
  [[nodiscard]] std::optional<Room> room(std::string_view queue) const;
  // The room of the whole cluster, to judge a queue that the peer does not offer. There must be a
  // summary.
  [[nodiscard]] Room wholeRoom() const;
  // The summary's holds, and those of the jobs on their way there. There must be a summary.
  [[nodiscard]] std::vector<ResourceHold> allHolds(WallTime now) const;

 private:
  struct Sent {
    Sequence sequence;
    std::string queue;
    std::shared_ptr<const JobClass> jobClass;
    bool toWait = false;
  };

  void count(const Sent& sent, Sign sign);

  std::optional<Summary> summary_;
  bool expectsReservation_ = false;
  std::string cluster_;
  std::deque<Sent> sent_;
  // Counts the jobs in `sent_`, and has no hosts. Each queue's pool starts as a copy of it.
  HostPool onTheirWay_;
  mutable std::map<std::string, HostPool, std::less<>> pools_;
  std::map<std::string, Load, std::less<>> waitersOnTheirWay_;
};

struct Capacity {
  LocalCapacity local;
  std::map<std::string, PeerCapacity, std::less<>> peers;
  PeerFolders sight;

  [[nodiscard]] const PeerCapacity* findPeer(std::string_view cluster) const {
    const auto found = peers.find(cluster);
    return found == peers.end() ? nullptr : &found->second;
  }
};

// Whether this cluster's back end has a queue of its own for jobs to wait in.
inline bool queuesJobs(const Config& config) { return config.adapter.queuesJobs; }

// The back end's name in messages.
inline std::string_view backendTitle(const Config& config) { return config.adapter.title; }

}  // namespace ferry
