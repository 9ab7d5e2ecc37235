// Holds the gateways to their promises. It goes by what users were told, what really ran and what
// is on the disks, and never by the core's own counters.
#pragma once

#include <set>

#include "gateway/config/config.h"
#include "schema/orders.h"
#include "tests/simulation/memory_store.h"
#include "tests/simulation/timeline.h"

namespace ferry::sim {

// What a job's command does.
struct Behaviour {
  std::optional<Millis> duration;  // Absent: it runs until it is told to end.
  std::int32_t exitCode = 0;
  std::optional<JobId> after;  // What its dependency waits for to end.
  bool writesFiles = false;    // In the folder where it runs.
};

// A credential's value is its origin's name. Only this cluster's Peer sections have SEND_SECRETS.
inline constexpr std::string_view kCredential = "HF_TOKEN=from-";
inline constexpr std::string_view kTrustedCluster = "b";

// A job, or one element of an array.
struct Unit {
  Token token{};
  std::uint32_t index = 0;

  auto operator<=>(const Unit&) const = default;
};

inline Unit unitOf(const JobManifest& manifest) {
  return {manifest.spec.token, manifest.key.index};
}

// Every check throws Violation.
class Judge {
 public:
  explicit Judge(Timeline& timeline) : timeline_(timeline) {}

  // What users did and were told.
  void submitting(const std::string& origin, const Submit& job, Behaviour behaviour);
  void acknowledged(const Token& token, JobId id, const Disk& disk);
  // An index of 0 stands for all elements.
  void controlling(const Unit& unit, Action action);
  void abandoning(const std::string& origin, const std::string& peer, const Disk& disk);

  // What really happened.
  void started(const JobManifest& manifest, std::uint32_t slots, FolderVisibility sight);
  void ended(const JobManifest& manifest, const std::optional<RunResult>& result);
  void cancelled(const JobManifest& manifest);
  void outputWritten(const Unit& unit);
  void resultsCameHome(const Unit& unit) { jobs_.at(unit).resultsHome = true; }
  [[nodiscard]] Behaviour behaviourOf(const Unit& unit) const { return jobs_.at(unit).behaviour; }

  [[nodiscard]] std::uint32_t startsOf(const Unit& unit) const { return jobs_.at(unit).starts; }

  // Applies a turn's changes to the disk, and checks them.
  void commit(const Config& config, Disk& disk, std::span<const Change> changes);

  // The cluster's disk has been put back or wiped. The promises still cover the jobs that its
  // spool or a peer records. `idsSeen` is the highest of its ids that each peer knows.
  void rewound(const std::string& cluster, const Disk& disk, const std::set<AttemptKey>& spool,
               const std::set<Unit>& atPeers, std::map<std::string, JobId> idsSeen);
  // It could not find out in time that it was rewound.
  void forgive(const std::string& cluster);
  [[nodiscard]] bool isDisowned(const Unit& unit) const { return jobs_.at(unit).givenUp; }
  [[nodiscard]] bool wasRewound(const std::string& cluster) const { return rewound_ == cluster; }

  // Once all is quiet: each of the cluster's jobs has ended as it should.
  void checkEndings(const std::string& origin, const Disk& disk) const;
  [[nodiscard]] std::size_t acknowledgedJobs() const { return acknowledged_; }

 private:
  struct Record {
    std::string origin;
    Behaviour behaviour;
    JobId id;  // Once acknowledged.
    std::set<std::pair<std::string, AttemptKey>> alive;
    std::optional<std::pair<std::string, AttemptKey>> lastStarted;
    std::uint32_t starts = 0;
    std::uint32_t requeues = 0;
    std::uint32_t losses = 0;
    bool succeeded = false;
    bool outputWritten = false;
    bool resultsHome = false;
    bool fromSlurm = false;
    bool portable = false;
    bool disturbed = false;  // A person or a fault may have ended it.
    bool givenUp = false;
    bool mayRunTwice = false;
    bool missingAfterRewind = false;
    bool mayBeForgotten = false;
  };

  std::vector<Record*> recordsOf(const Unit& unit);
  void checkPlacement(const Config& config, const Disk& disk, const Job& job) const;
  static void checkArrayEnding(const std::string& origin, const Disk& disk, const JobView& array);
  void checkEnding(const Record& job, const JobView& ended) const;
  void noteEnding(const std::string& cluster, const JobView& job);
  void noteTransition(const Config& config, const Disk& disk, const Change& change);
  void checkNewId(const Config& config, const Disk& disk, const Job& job) const;
  static void checkForward(const Config& config, const Disk& disk, const std::string& peer,
                           const Forward& forward);
  static void checkSlots(const Config& config, const Disk& disk, const Attempt& attempt);

  Timeline& timeline_;
  std::map<Unit, Record> jobs_;
  std::set<std::pair<std::string, JobId>> endedOnce_;
  std::set<std::pair<std::string, JobId>> exitedOnce_;
  std::size_t acknowledged_ = 0;
  std::map<std::pair<std::string, JobId>, Token> ids_;
  std::set<AttemptKey> startedAttempts_;
  std::map<std::string, std::uint64_t> busySlots_;
  std::string rewound_;
  std::map<std::string, JobId> idsSeen_;
};

}  // namespace ferry::sim
