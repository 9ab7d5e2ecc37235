#include "cluster_adapter/slurm/cluster_view.h"

#include <fmt/core.h>

#include <utility>

#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/slurm/gres.h"
#include "platform/host.h"

namespace ferry::slurm {
namespace {

constexpr int kPollsPerPartitionQuery = 3;
// In a federation, the bits of a job's id from this one up name the cluster that made it.
constexpr std::uint32_t kFirstFederatedId = 1U << 26;

}  // namespace

// Job names can hold any byte, so the fields are set apart by a word that no user can know.
void askQueue(Commands& commands, const std::string& selection, const Account& account,
              std::function<void(Queue, std::string problem)> done) {
  const std::string mark = fmt::format("<{:016x}>", randomNumber());
  CommandCall squeue =
      commands.call({"squeue", selection, "--local", "--noheader", "--states=all"}, account);
  // Without the last of these, squeue cuts the list of an array's elements short.
  squeue.environment.insert(
      squeue.environment.end(),
      {"SQUEUE_FORMAT2=" + jobFormat(mark), "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0"});
  commands.run(std::move(squeue), "",
               [&commands, mark, done = std::move(done)](const CommandOutcome& listed) {
                 if (!listed.succeeded()) return done({}, listed.complaint());
                 std::optional<Queue> queue =
                     queueOf(listed.out, mark, commands.settings().spoolDir);
                 if (!queue) return done({}, "squeue: its output is not understood");
                 done(std::move(*queue), "");
               });
}

void ClusterView::doubt() {
  knowsFederation_ = knowsLicences_ = false;
  pollsUntilPartitions_ = 0;
}

void ClusterView::noteId(std::string_view id) {
  if (federatedAs_.empty() && leadingNumber(id) >= kFirstFederatedId) knowsFederation_ = false;
}

void ClusterView::list(std::function<void(Queue, Poll)> done) {
  askQueue(commands_, "--all", {},
           [this, done = std::move(done)](Queue queue, std::string problem) {
             if (problem.empty()) {
               names_ = std::move(queue.names);
             } else {
               doubt();
             }
             Poll found{std::move(problem), std::move(queue.jobs)};
             done(std::move(queue), std::move(found));
           });
}

void ClusterView::listJobs(Done done) {
  list([done = std::move(done)](const Queue&, Poll found) { done(std::move(found)); });
}

// The controller's silence about a federation is believed only between two of its answers.
void ClusterView::poll(Done done) {
  list([this, done = std::move(done)](Queue listed, Poll jobs) {
    if (!jobs.problem.empty()) return done(std::move(jobs));
    // The callbacks are copied, and the rows may be many.
    const auto queue = std::make_shared<Queue>(std::move(listed));
    const auto found = std::make_shared<Poll>(std::move(jobs));
    const auto finish = [this, done, queue, found](std::string problem) {
      if (problem.empty()) {
        othersWaiting_ = std::move(queue->othersWaiting);
        takeGrants(std::move(queue->grants));
        BackendCapacity inSlurmsNames = nodes_.capacity(othersWaiting_);
        resources_ = {commands_.settings().resourceMappings, inSlurmsNames, licences_};
        found->capacity = described(std::move(inSlurmsNames));
      } else {
        doubt();
        found->capacity.problem = std::move(problem);
      }
      done(std::move(*found));
    };
    readFederation([this, finish] {
      readLicences([this, finish](std::string problem) {
        problem.empty() ? readNodes(finish) : finish(std::move(problem));
      });
    });
  });
}

void ClusterView::readFederation(std::function<void()> then) {
  if (std::exchange(knowsFederation_, true)) return then();
  commands_.run(commands_.call({"scontrol", "show", "federation"}), "",
                [this, then = std::move(then)](const CommandOutcome& shown) {
                  if (shown.succeeded()) federatedAs_ = federatedName(shown.out);
                  knowsFederation_ &= shown.succeeded();
                  then();
                });
}

// Most clusters have no licences, and those are not asked at every poll.
void ClusterView::readLicences(std::function<void(std::string)> done) {
  if (std::exchange(knowsLicences_, true) && licences_.empty()) return done("");
  commands_.run(commands_.call({"scontrol", "--oneliner", "show", "licenses"}), "",
                [this, done = std::move(done)](const CommandOutcome& shown) {
                  if (shown.succeeded()) licences_ = licencesIn(shown.out);
                  done(shown.problem());
                });
}

void ClusterView::readPartitions(std::function<void(std::string)> done) {
  if (--pollsUntilPartitions_ > 0) return done("");
  commands_.run(commands_.call({"scontrol", "--all", "--oneliner", "show", "partition"}), "",
                [this, done = std::move(done)](const CommandOutcome& shown) {
                  if (shown.succeeded()) {
                    nodes_.readPartitions(shown.out);
                    pollsUntilPartitions_ = kPollsPerPartitionQuery;
                  }
                  done(shown.problem());
                });
}

void ClusterView::readNodes(std::function<void(std::string)> done) {
  const auto read = [this, done](const CommandOutcome& shown) {
    if (shown.succeeded()) nodes_.readNodes(shown.out);
    if (nodes_.lacksPartition()) pollsUntilPartitions_ = 0;
    done(shown.problem());
  };
  readPartitions([this, read, done = std::move(done)](std::string problem) {
    if (!problem.empty()) return done(std::move(problem));
    commands_.run(commands_.call({"scontrol", "--all", "--details", "--oneliner", "show", "node"}),
                  "", read);
  });
}

// A runner writes its result a moment before Slurm sees it exit.
void ClusterView::takeGrants(std::map<std::string, Grant> grants) {
  grants_ = std::move(grants);
  for (const std::string& tag : std::exchange(ended_, {})) {
    if (grants_.contains(tag)) release(tag);
  }
}

bool ClusterView::release(const std::string& tag) {
  ended_.insert(tag);
  const auto grant = grants_.extract(tag);
  if (grant) nodes_.release(grant.mapped());
  return !grant.empty();
}

BackendCapacity ClusterView::capacity() const { return described(nodes_.capacity(othersWaiting_)); }

BackendCapacity ClusterView::described(BackendCapacity capacity) const {
  resources_.describe(capacity);
  markProfiles(capacity, commands_.settings().profiles);
  return capacity;
}

const std::string& ClusterView::nameOf(const std::string& id, const std::string& tag) const {
  const auto renamed = names_.find(id);
  return renamed == names_.end() ? tag : renamed->second;
}

}  // namespace ferry::slurm
