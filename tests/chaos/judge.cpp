#include "tests/chaos/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "gateway/client/client.h"
#include "schema/logic/lsf_words.h"

namespace ferry::chaos {
namespace {

namespace fs = std::filesystem;

using Lines = std::vector<std::string>;

Client clientOf(const Gateway& gateway) {
  return Client({.stateDir = gateway.cluster().envDir() + "/state", .retries = 3});
}

std::string fullId(const std::string& origin, std::uint64_t id) {
  return fmt::format("{}@{}", id, origin);
}

void addLeftovers(const Gateway& gateway, Lines& found) {
  const demo::Cluster& cluster = gateway.cluster();
  const auto expectZero = [&](std::uint64_t count, const std::string& what) {
    if (count != 0)
      found.push_back(fmt::format("{} still counts {} {}", cluster.name(), count, what));
  };
  Client client = clientOf(gateway);
  for (const ClusterStatus& status : client.clusters().clusters) {
    expectZero(status.jobsWaiting + status.jobsRunning, "jobs at " + status.name);
    expectZero(status.jobsReceived, "jobs from " + status.name);
    expectZero(status.outboxDepth, "messages for " + status.name);
    expectZero(status.slots - status.freeSlots, "busy slots at " + status.name);
  }
  for (const QueueStatus& queue : client.queues().queues) {
    const Tally& tally = queue.tally;
    expectZero(tally.pending + tally.held + tally.running + tally.suspended,
               "slots in queue " + queue.name);
  }
  for (const LimitRow& limit : client.describe<LimitList>(Topic::Limits).rows)
    expectZero(limit.used, limit.keyword);
  // Folders may go while they are being listed, which `find` bears.
  std::istringstream folders(
      cluster
          .run(fmt::format(
              "find {}/spool -mindepth 2 -name cache -prune -o ! -name kept ! -name scratch ! "
              "-name remote-locks ! -name mount-points -prune -print",
              cluster.name()))
          .out);
  for (std::string folder; std::getline(folders, folder);) found.push_back(folder + " is left");
}

// All that is known of one tag, apart from its receipt.
struct Traces {
  Lines ranAs;  // `ID@origin`, for each run.
  bool forwarded = false;
  std::uint64_t outputs = 0;
  std::uint64_t results =
      0;  // Lines in the log of its workspace, each with the right file beside it.
  bool hadCopy = false;
  std::vector<JobView> records;  // At its origin.
};

void addResults(const fs::path& project, std::map<std::string, Traces>& traces, Lines& problems) {
  const std::string data = test::readFile(project / "data");
  std::ifstream log(project / "jobs.log");
  for (std::string line; std::getline(log, line);) {
    const std::string tag = line.substr(0, line.find(' '));
    if (test::readFile(project / ("made." + tag)) == data) ++traces[tag].results;
    traces[tag].hadCopy = line.ends_with(" copy");
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(project)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(".ferry.") || name.find(".conflict.") != std::string::npos)
      problems.push_back(entry.path().string() + " is left");
  }
}

std::map<std::string, Traces> gatherTraces(const Testbed& testbed) {
  std::map<std::string, Traces> traces;
  std::ifstream runs(testbed.machine.dir() / "runs");
  std::uint64_t id = 0;
  for (std::string origin, tag, executor; runs >> origin >> id >> tag >> executor;) {
    traces[tag].ranAs.push_back(fullId(origin, id));
    traces[tag].forwarded = executor != origin;
  }
  constexpr std::string_view kSaid = "said ";
  for (const fs::directory_entry& entry : fs::directory_iterator(testbed.machine.dir() / "out")) {
    std::ifstream output(entry.path());
    for (std::string line; std::getline(output, line);) {
      if (line.starts_with(kSaid)) ++traces[line.substr(kSaid.size())].outputs;
    }
  }
  for (const Gateway& gateway : testbed.gateways) {
    clientOf(gateway).forEachJob({.filter = {.users = {"all"}}, .reach = ListScope::History},
                                 [&](const JobView& job) {
                                   if (job.ref.origin.empty())
                                     traces[job.spec.name].records.push_back(job);
                                 });
  }
  return traces;
}

void judgeJob(const Receipt& receipt, const Traces& traces, Judgement& judgement) {
  const std::string id = fullId(receipt.origin, receipt.id);
  const auto note = [&](Lines& lines, const std::string& what) {
    lines.push_back(fmt::format("job {} ({}) {}", id, receipt.tag, what));
  };
  const JobView* record = traces.records.size() == 1 ? &traces.records.front() : nullptr;
  const bool known = record != nullptr && record->ref.id.value == receipt.id;
  if (traces.ranAs.size() > 1)
    note(judgement.runTwice, fmt::format("ran {} times", traces.ranAs.size()));
  if (!known) return note(judgement.lost, "is not known by that id at its origin");
  const std::string state = fmt::format("is {} {}", stateName(record->state),
                                        record->result ? endReasonText(*record->result) : "");
  if (traces.ranAs.empty()) return note(judgement.lost, "never ran, and " + state);
  if (traces.ranAs.front() != id) note(judgement.otherProblems, "ran as " + traces.ranAs.front());
  if (record->state != JobState::Done) note(judgement.otherProblems, state);
  if (traces.outputs != 1) {
    note(judgement.otherProblems,
         fmt::format("has its output {} times {}", traces.outputs, record->kept.problem));
  }
  if (std::stoull(receipt.tag.substr(1)) % kJobsPerWorkspaceJob == 0 && traces.results != 1)
    note(judgement.otherProblems,
         fmt::format("has its result in its workspace {} times", traces.results));
  if (traces.hadCopy) ++judgement.withCopies;
  if (traces.forwarded) ++judgement.forwarded;
  if (std::ranges::count(record->events, EventKind::Returned, &JobEvent::kind) > 0)
    ++judgement.recalled;
}

}  // namespace

std::vector<std::string> leftovers(const Testbed& testbed) {
  Lines found;
  for (const Gateway& gateway : testbed.gateways) addLeftovers(gateway, found);
  return found;
}

Judgement judge(const Testbed& testbed, std::span<const Receipt> receipts) {
  Judgement judgement{.otherProblems = leftovers(testbed)};
  std::map<std::string, Traces> traces = gatherTraces(testbed);
  for (const fs::directory_entry& cluster :
       fs::directory_iterator(testbed.machine.dir() / "projects")) {
    for (const fs::directory_entry& project : fs::directory_iterator(cluster))
      addResults(project, traces, judgement.otherProblems);
  }
  std::map<std::string, std::set<std::string>> tagsById;
  for (const auto& [tag, trace] : traces) {
    for (const std::string& id : trace.ranAs) tagsById[id].insert(tag);
  }
  for (const Receipt& receipt : receipts) {
    ++(receipt.id == 0 ? judgement.refused : judgement.acknowledged);
    if (receipt.id == 0) continue;
    tagsById[fullId(receipt.origin, receipt.id)].insert(receipt.tag);
    judgeJob(receipt, traces[receipt.tag], judgement);
    traces.erase(receipt.tag);
  }
  for (const auto& [tag, trace] : traces) {
    judgement.otherProblems.push_back(tag + " exists, though bsub did not acknowledge it");
  }
  for (const auto& [id, tags] : tagsById) {
    if (tags.size() < 2) continue;
    judgement.idsReused.push_back(
        fmt::format("{} was given to {} and to {}", id, *tags.begin(), *tags.rbegin()));
  }
  return judgement;
}

}  // namespace ferry::chaos
