// A gateway as a state machine. Events and the time go in, and a Turn comes out. It touches no
// socket, file, clock or thread, so the same events always give the same turns.
//
//   Core core(settings, store, now);
//   store.load([&](LiveRecord&& record) { core.restore(std::move(record)); });
//   core.start(strays);
//   for (;;) {
//     Turn turn = core.endTurn();
//     store.commit(turn.changes);
//     ... act on the rest of the turn, and wait for events or core.deadline() ...
//     core.setTime(now);
//     ... tell the core of the events ...
//   }
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <variant>

#include "gateway/config/config.h"
#include "gateway/core/turn.h"

namespace ferry {

struct CoreSettings {
  std::shared_ptr<const Config> config;
  Account gatewayUser;
  std::string host;
  std::function<std::uint64_t()> random;
  std::string release;
  // The scheduler uses no wait lists. Tests compare it so with the ordinary one.
  bool judgesEveryJob = false;
};

// What a peer may read in chunks: nothing, what an attempt wrote, a script or an environment, or an
// input file.
using ChunkSource = std::variant<std::monostate, OutputSource, ContentRef, InputSource>;

class Core {
 public:
  Core(CoreSettings settings, const Archive& archive, Now now);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  // Throws std::runtime_error if the store is another cluster's.
  void restore(LiveRecord&& record);
  // Call this once, after every record has been restored. `strays` are the manifests of this
  // cluster's own attempts that are in the spool but for which hasAttempt() is false. Each has the
  // account that owns its folder.
  void start(const std::vector<JobManifest>& strays);

  void setTime(Now now);

  // From clients. Each request is answered in this turn, unless it waits for a job.
  void request(RequestId request, const Account& caller, RequestBody body);
  // A Describe or ListJobs from an anonymous caller, who sees only what every user may see.
  void inquire(RequestId request, RequestBody question);
  void forgetRequest(RequestId request);

  // From links. `peer` is the owner of the key that the frame came with.
  void receive(const std::string& peer, Frame frame);
  void connected(const std::string& peer);
  void broken(const std::string& peer, const ClusterProblem& problem);
  // Call this before the end of each turn.
  void setLinkState(const std::string& peer, const LinkState& state);

  // From the cluster.
  void setCapacity(BackendCapacity capacity);
  // While `problem` is not empty, no new job is taken, and `bsub` is refused with that text.
  void setDiskProblem(std::string problem);
  void observe(const Observation& observation);

  // Replaces CoreSettings::gatewayUser, and stores it. After restore(), a gatewayUser that was
  // given without a name has the stored one, if its uid is the same.
  void setGatewayUser(const Account& account);
  [[nodiscard]] const Account& gatewayUser() const;

  // The outcomes of what earlier turns asked for.
  void accountLookedUp(const AccountAnswer& answer);
  // `bytes` may be left out if the same content has arrived meanwhile for another job.
  void contentFetched(const Fetch& fetch, std::optional<std::string> bytes);
  [[nodiscard]] bool hasContent(const ContentRef& content) const;
  void staged(const AttemptKey& key, Staged outcome);
  // How far a Staging or a Collection has got.
  void noteStaging(const AttemptKey& key, Copied copied);
  void noteCollecting(const AttemptKey& key, Copied copied);
  // What this cluster's cache holds for each origin.
  void setCacheContents(std::map<std::string, CacheContents> byOrigin);
  // `uses` may lack any of the attempts that the UseRead named.
  void usesRead(Uid account, const std::vector<AttemptUse>& uses);
  // The survey is empty if the folders could not be looked at.
  void surveyed(JobId job, FolderSurvey survey);
  void collected(const AttemptKey& key, const Collected& outcome);
  void cleanupDone(CleanupTask cleanup);
  void booked(const std::string& name, const std::string& problem);
  void cleanupFailed(CleanupTask cleanup, WallTime retryAt);

  // The cluster's name must stay the same. If only the groups were looked up again, pass the
  // `config` that is already in force.
  void reconfigure(std::shared_ptr<const Config> config, const NameAnswers& names);

  // The changes of `bconf`. The core only keeps them; reconfigure() puts them in force.
  [[nodiscard]] const std::vector<ConfigEdit>& edits() const;
  void setEdits(std::vector<ConfigEdit> edits);
  // Answers a DaemonRequest. Like any answer, it leaves only after this turn is stored.
  void answer(RequestId request, ReplyBody body);

  Turn endTurn();
  // When a turn is due even if no event comes.
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

  [[nodiscard]] bool isLinkUp(const std::string& peer) const;
  // The daemon asks this before it removes an attempt's folder. After a rewind a key can be in use
  // again, and an old clean-up task must then leave the folder alone.
  [[nodiscard]] bool hasAttempt(const AttemptKey& key) const;
  [[nodiscard]] bool isStaging(const AttemptKey& key) const;
  [[nodiscard]] bool isCollecting(const AttemptKey& key) const;
  [[nodiscard]] std::vector<std::string> usersWithJobs() const;
  [[nodiscard]] std::vector<Account> knownAccounts() const;
  [[nodiscard]] std::vector<AccessToken> accessTokens() const;
  // What the name in a user list, or with `external` the group of `egroup`, last turned out to be.
  [[nodiscard]] std::optional<NameKind> kindOfName(const std::string& name, bool external) const;
  // How many of this cluster's own jobs are pending or held, for each queue that has any.
  [[nodiscard]] std::map<std::string, std::uint64_t> waitingByQueue() const;
  // How many times one of this cluster's own jobs has been looked up, which measures work.
  [[nodiscard]] std::uint64_t jobsVisited() const;
  // How many times the routes of a bucket of waiting jobs have been worked out.
  [[nodiscard]] std::uint64_t judgements() const;
  // The clock by which stored clean-up tasks fall due; see retention_clock.h.
  [[nodiscard]] WallTime retentionTime() const;
  // Where the chunk that a peer asks for is read from, or std::monostate if the peer may not read
  // it.
  [[nodiscard]] ChunkSource authorise(const std::string& peer, const ReadChunk& read) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ferry
