// What the gateway knows of Slurm's jobs and nodes, and the queries that keep it up to date.
#pragma once

#include <set>

#include "cluster_adapter/slurm/commands.h"
#include "cluster_adapter/slurm/replies.h"
#include "cluster_adapter/slurm/resource_map.h"

namespace ferry::slurm {

// Runs squeue with the option `selection`. `done` gets the rows, or
// else the problem.
void askQueue(Commands& commands, const std::string& selection, const Account& account,
              std::function<void(Queue, std::string problem)> done);

class ClusterView {
 public:
  using Done = std::function<void(Poll)>;

  explicit ClusterView(Commands& commands) : commands_(commands) {}

  // Has the next poll also ask about what seldom changes.
  void doubt();
  // The same, if an id that Slurm has given out shows a federation that is not known here.
  void noteId(std::string_view id);

  // These three are as in BatchSystem.
  void poll(Done done);
  void listJobs(Done done);
  bool release(const std::string& tag);
  // An attempt that was released is submitted after all, so its room counts again.
  void noteLaunch(const std::string& tag) { ended_.erase(tag); }
  [[nodiscard]] BackendCapacity capacity() const;
  // It is as of the last poll that read the nodes.
  [[nodiscard]] const ResourceMap& resources() const { return resources_; }

  // `done` gets the problem, or nothing if it worked.
  void readNodes(std::function<void(std::string)> done);

  [[nodiscard]] const NodeTable& nodes() const { return nodes_; }
  // This cluster's name if it is in a Slurm federation, else empty.
  [[nodiscard]] const std::string& federatedAs() const { return federatedAs_; }
  // The name that a job had when the jobs were last listed.
  [[nodiscard]] const std::string& nameOf(const std::string& id, const std::string& tag) const;

 private:
  void list(std::function<void(Queue, Poll)> done);
  void readFederation(std::function<void()> then);
  void readLicences(std::function<void(std::string)> done);
  void readPartitions(std::function<void(std::string)> done);
  void takeGrants(std::map<std::string, Grant> grants);
  [[nodiscard]] BackendCapacity described(BackendCapacity capacity) const;

  Commands& commands_;
  NodeTable nodes_;
  int pollsUntilPartitions_ = 0;
  std::string federatedAs_;
  bool knowsFederation_ = false;
  std::vector<CountedResource> licences_;
  bool knowsLicences_ = false;
  ResourceMap resources_;
  std::map<std::string, std::string> names_;  // As Queue::names.
  // These two are from the poll that read `nodes_`.
  Load othersWaiting_;
  std::map<std::string, Grant> grants_;
  std::set<std::string> ended_;  // The tags of attempts that Slurm may still show as running.
};

}  // namespace ferry::slurm
