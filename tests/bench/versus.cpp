// The same work on Ferry and on Slurm in turn, and the machine's floors beside them.
#include <algorithm>

#include "tests/bench/floors.h"
#include "tests/bench/library.h"
#include "tests/bench/slurm_federation.h"
#include "tests/bench/suites.h"
#include "tests/bench/work.h"
#include "tests/support/slurm_sandbox.h"

namespace ferry::bench {
namespace {

constexpr std::uint32_t kCpusPerNode = 4;
constexpr std::uint32_t kSlots = 2 * kCpusPerNode;
// Slurm's tuned period is a second.
constexpr Millis kSlurmPause = Seconds(1);
constexpr Millis kFerryPause{50};
constexpr const char* kDeepQueue = "MaxJobCount=100000";
// Its default. The sandbox's tuning for quick starts would only slow a Slurm that is full.
constexpr const char* kUntuned = "SchedulerParameters=batch_sched_delay=3";
constexpr const char* kDrainAll = "scontrol update 'NodeName=s[1-2]' State=DRAIN Reason=benchmark";
constexpr std::string_view kFederation = "Slurm federation";
constexpr std::string_view kSlurm = "Slurm alone";

struct Rows {
  static Comparison row(std::string what, std::string_view rival, Better better, double target) {
    return {std::move(what), std::string(rival), better, target};
  }

  Comparison oneClient = row("Submissions a second, 1 client", kFederation, Better::More, 4);
  Comparison eightClients = row("Submissions a second, 8 clients", kFederation, Better::More, 4);
  Comparison startP50 = row("Forwarded start, p50, ms", kFederation, Better::Less, 40);
  Comparison startP99 = row("Forwarded start, p99, ms", kFederation, Better::Less, 40);
  Comparison trivial =
      row("Trivial jobs forwarded a second", "xargs with sh", Better::More, 1.0 / 3);
  Comparison ontoSlurm = row("The same onto Slurm", kSlurm, Better::More, 0.8);
  Comparison ontoSibling = row("The same onto Slurm", kFederation, Better::More, 1);
  Comparison library =
      row("Jobs a second stored at both ends", "synced RocksDB records", Better::More, 0.1);
  Comparison memory = row("Bytes for each pending job", kSlurm, Better::Less, 10);
  Comparison listAll = row("Listing all of them, ms", kSlurm, Better::Less, 5);
  Comparison listOne = row("Listing one of them, ms", kSlurm, Better::Less, 5);
  Samples directStarts;
  Samples startsOntoSlurm;
};

class Versus {
 public:
  explicit Versus(const Plan& plan) : plan_(plan) {}

  void playRound() {
    playFerry();
    playFederation();
    playFullFederation();
    playOntoSlurm();
    playLibrary();
  }

  // Filling Slurm takes minutes, so each is filled once and only the listings have rounds.
  void playDeepQueues() {
    {
      const Pair pair;
      pair.fillSlots();
      playDeepQueue(Target::ferry(pair.machine, pair.east, "normal"), pair.east.pid(),
                    &Comparison::ours);
    }
    const test::Machine machine;
    const test::SlurmSandbox slurm(slurmOptions());
    const Target target = Target::slurm(machine, slurm.confFile());
    untune(target);
    occupy(target, "");
    const pid_t controller = std::stoi(slurm.output("cat \"${SLURM_CONF%/*}/run/slurmctld.pid\""));
    playDeepQueue(target, controller, &Comparison::theirs);
  }

  void report(Scores& scores) const {
    for (const Comparison* row :
         {&rows_.oneClient, &rows_.eightClients, &rows_.startP50, &rows_.startP99, &rows_.trivial,
          &rows_.ontoSlurm, &rows_.ontoSibling, &rows_.library, &rows_.memory, &rows_.listAll,
          &rows_.listOne})
      scores.compare(*row);
    const double direct = median(rows_.directStarts);
    scores.show("From sbatch to a start on Slurm alone, p50 of all rounds, in ms", direct);
    scores.under("What bsub and a forward add to that, in ms",
                 median(rows_.startsOntoSlurm) - direct, 100);
  }

 private:
  using Side = Samples Comparison::*;

  static PrivateSlurm::Options slurmOptions() {
    return {.nodes = 2, .cpus = kCpusPerNode, .extraConf = kDeepQueue};
  }

  static void untune(const Target& slurm) {
    slurm.output(fmt::format("echo {} >>$SLURM_CONF && scontrol reconfigure", kUntuned));
  }

  static void occupy(const Target& slurm, const std::string& options) {
    slurm.output("sbatch -o /dev/null -N 2 --exclusive " + options + " --wrap 'sleep 3600'");
    demo::awaitThat("Slurm is full", [&] { return !slurm.output("squeue -h -t R").empty(); });
  }

  [[nodiscard]] std::size_t slurmStarts() const { return plan_.size(20, 1); }
  [[nodiscard]] std::size_t slurmJobs() const { return plan_.size(150, 4); }

  void noteStarts(const Samples& millis, Side side) {
    (rows_.startP50.*side).push_back(median(millis));
    (rows_.startP99.*side).push_back(percentile(millis, 99));
  }

  void playSubmissions(const Target& full, Side side) {
    (rows_.oneClient.*side).push_back(full.submitWaiting(plan_.size(1000, 4), 1));
    (rows_.eightClients.*side).push_back(full.submitWaiting(plan_.size(1000, 8), 8));
  }

  void playFerry() {
    {
      const Pair pair;
      pair.fillSlots();
      playSubmissions(Target::ferry(pair.machine, pair.east, "normal"), &Comparison::ours);
    }
    const Pair pair({.westsSlots = kSlots});
    const Target away = Target::ferry(pair.machine, pair.east, "away");
    noteStarts(away.startDelays(plan_.size(200, 2), kFerryPause), &Comparison::ours);
    rows_.trivial.theirs.push_back(shellsPerSecond(plan_.size(3000, 8)));
    rows_.trivial.ours.push_back(away.throughput(plan_.size(3000, 8)));
  }

  void playFederation() {
    const test::Machine machine;
    const SlurmFederation federation(machine.dir() / "slurm", kCpusPerNode, kDeepQueue);
    const Target origin = Target::slurm(machine, federation.confFile("a"));
    origin.output(kDrainAll);
    noteStarts(origin.startDelays(slurmStarts(), kSlurmPause), &Comparison::theirs);
    rows_.ontoSibling.theirs.push_back(origin.throughput(slurmJobs()));
  }

  // A federation of its own, since in 24.11 the members of one hang when they are reconfigured.
  void playFullFederation() {
    const test::Machine machine;
    const SlurmFederation federation(machine.dir() / "slurm", kCpusPerNode,
                                     fmt::format("{}\n{}", kDeepQueue, kUntuned));
    const Target origin = Target::slurm(machine, federation.confFile("a"));
    origin.output(kDrainAll);
    occupy(Target::slurm(machine, federation.confFile("b")), "-M b");
    playSubmissions(origin, &Comparison::theirs);
  }

  void playOntoSlurm() {
    const auto play = [&](const Target& target, Samples& starts) {
      std::ranges::copy(target.startDelays(slurmStarts(), kSlurmPause), std::back_inserter(starts));
      return target.throughput(slurmJobs());
    };
    // The pair's end would take Slurm with it, unasked.
    std::optional<test::SlurmSandbox> slurm;
    const Pair pair({}, [&](Pair& made) {
      slurm.emplace(slurmOptions());
      rows_.ontoSlurm.theirs.push_back(
          play(Target::slurm(made.machine, slurm->confFile()), rows_.directStarts));
      setKey(made.west, "ADAPTER", "slurm");
      made.west.output("sed -i /^SLOTS/d west/ferry.conf");
      made.west.start("SLURM_CONF=" + shellWord(slurm->confFile()) + " exec ferryd");
    });
    rows_.ontoSlurm.ours.push_back(
        play(Target::ferry(pair.machine, pair.east, "away"), rows_.startsOntoSlurm));
    rows_.ontoSibling.ours = rows_.ontoSlurm.ours;
    slurm.reset();
  }

  void playLibrary() {
    rows_.library.theirs.push_back(syncedRecordsPerSecond(plan_.size(200'000, 500)));
    const Pair pair({.westsQueue = "IMPT_JOBBKLG = infinit"});
    pair.fillSlots();
    std::vector<client::Submission> jobs(plan_.size(50'000, 300));
    for (std::size_t i = 0; i < jobs.size(); ++i)
      jobs[i] = {.options = {"-q", "away", "-o", "/dev/null"},
                 .command = fmt::format("echo {}", i)};
    client::Gateway gateway = connectTo(pair.east);
    const auto received = [&] { return statusOf(pair.west).at(1).jobsReceived - 1; };
    const double seconds = secondsOf([&] {
      submitAll(gateway, jobs);
      demo::awaitThat("west has every job", [&] { return received() >= jobs.size(); });
    });
    if (received() != jobs.size()) throw std::runtime_error("west has a job twice");
    rows_.library.ours.push_back(static_cast<double>(jobs.size()) / seconds);
  }

  void playDeepQueue(const Target& full, pid_t server, Side side) {
    const std::size_t jobs = plan_.size(50'000, 16);
    const double before = memoryOf(server, "VmRSS:");
    double after = 0;
    full.submitWaiting(jobs, 8, [&] { after = memoryOf(server, "VmRSS:"); });
    (rows_.memory.*side).push_back(std::max(after - before, 1.0) / static_cast<double>(jobs));
    for (std::size_t round = 0; round < plan_.rounds; ++round) {
      (rows_.listAll.*side).push_back(full.timeToListAll());
      (rows_.listOne.*side).push_back(full.timeToListOne());
    }
  }

  const Plan& plan_;
  Rows rows_;
};

}  // namespace

void measureVersusSlurm(const Plan& plan, Scores& scores) {
  if (const auto why = test::SlurmSandbox::whyUnavailable()) throw Unavailable(*why);
  if (!SlurmFederation::isInstalled()) throw Unavailable("Install slurmdbd and mariadb-server.");
  Versus versus(plan);
  for (std::size_t round = 0; round < plan.rounds; ++round) versus.playRound();
  versus.playDeepQueues();
  versus.report(scores);
}

}  // namespace ferry::bench
