// What this gateway believes about the room in each cluster.
#pragma once

#include <map>
#include <optional>

#include "gateway/policy/hosts/forecast.h"
#include "gateway/policy/hosts/gpu_table.h"
#include "gateway/policy/hosts/peer_capacity.h"
#include "gateway/policy/placement/peer_folders.h"
#include "gateway/policy/reservations/reservations.h"
#include "schema/peer.h"

namespace ferry {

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
  // They are only shown. They change all the time, and so are kept apart from backend().
  std::vector<HostLoad> hostLoads;

  void update(BackendCapacity backend, const std::string& cluster);
  // Adds or removes a job that the back end's free figures do not allow for.
  void count(const std::string& backendQueue, const std::shared_ptr<const JobClass>& jobClass,
             Sign sign);
  // For a job that was given GPUs of this machine. Which are free depends on which it got, so they
  // are counted here, and its job class is passed to count() without them.
  void count(const GpuUse& use, Sign sign);
  [[nodiscard]] const GpuTable& gpus() const { return gpus_; }
  QueueLoad& loadOf(const std::string& queue) { return loads_[queue]; }

  [[nodiscard]] const BackendCapacity& backend() const { return *backend_; }
  // The same, for a caller that needs it to stay as it is.
  [[nodiscard]] const std::shared_ptr<const BackendCapacity>& snapshot() const { return backend_; }
  [[nodiscard]] QueueLoad load(std::string_view queue) const;
  [[nodiscard]] const HostPool& pool(const std::string& backendQueue) const;
  [[nodiscard]] const HostPool& wholePool() const { return all_.exact; }
  // The number that the host list gives to the queue's hosts. See HostKind::sets.
  [[nodiscard]] std::uint32_t hostSetOf(const std::string& backendQueue) const;
  // See HostDigest::sizes.
  [[nodiscard]] std::uint64_t sizes() const;
  [[nodiscard]] Room room(const Config& config, const QueueConfig& queue, Backlogged job) const;
  [[nodiscard]] std::vector<ResourceHold> allHolds() const;
  // The idle slots of active reservations that the back end still reports as free.
  [[nodiscard]] std::uint64_t reservedSlots(const Config& config) const;
  // The whole cluster's hosts, as commands and peers are shown them.
  [[nodiscard]] Hosts allHosts(const Config& config) const;

 private:
  struct Pools {
    HostPool exact;
    HostPool rounded;  // It is described only when it is first needed after an update.
    bool isRounded = false;

    void describe(SharedHosts classes, const std::string& cluster, HostTraits traits);
    void count(const std::shared_ptr<const JobClass>& jobClass, Sign sign);
    const HostPool& quick();
  };

  [[nodiscard]] const BackendQueue* findQueue(const std::string& backendQueue) const;
  Pools& makePools(const std::string& backendQueue) const;
  [[nodiscard]] Pools& poolsOf(const std::string& backendQueue) const;
  void describe(const std::string& backendQueue, Pools& pools) const;
  void describeAll();

  std::shared_ptr<const BackendCapacity> backend_ = std::make_shared<const BackendCapacity>();
  std::string cluster_;
  GpuTable gpus_;
  std::uint64_t growth_ = 0;  // As in Room.
  mutable std::optional<std::uint64_t> sizes_;
  mutable Pools all_;
  mutable std::map<std::string, Pools> pools_;  // By BACKEND_QUEUE, each made when first used.
  std::map<std::string, QueueLoad, std::less<>> loads_;
};

// LSF's default for IMPT_JOBBKLG.
inline constexpr std::uint64_t kDefaultBacklog = 50;

// IMPT_JOBBKLG and IMPT_TASKBKLG with their defaults. Nothing if no job may wait.
std::optional<Load> backlogCap(const Config& config, const QueueConfig& queue);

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
