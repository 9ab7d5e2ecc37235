// Workspaces and the cache, beside `rsync -a` over ssh on the same link.
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "platform/reserved_port.h"
#include "schema/bounds.h"
#include "tests/bench/rig.h"
#include "tests/bench/suites.h"

namespace ferry::bench {
namespace {

// A project's files: half of them text, the rest incompressible, most small and a few larger.
void writeSmallFiles(const std::string& top, std::size_t count) {
  constexpr std::size_t kFilesPerFolder = 80;
  std::mt19937_64 random(count);
  std::lognormal_distribution<double> sizes(7, 1.1);
  for (std::size_t file = 0; file < count; ++file) {
    const std::size_t folder = file / kFilesPerFolder;
    const std::string parent = fmt::format("{}/part{}/set{}", top, folder % 30, folder);
    if (file % kFilesPerFolder == 0) std::filesystem::create_directories(parent);
    std::string bytes;
    for (const double size = sizes(random); static_cast<double>(bytes.size()) < size;) {
      const std::uint64_t number = random();
      bytes += file % 2 == 0 ? fmt::format("sample {} value {}\n", file, number % 1000)
                             : std::string(reinterpret_cast<const char*>(&number), sizeof number);
    }
    test::writeFile(fmt::format("{}/file{}.{}", parent, file, file % 2 == 0 ? "txt" : "bin"),
                    bytes);
  }
}

// Two gateways, of which west does not see the folder `data`, and an ssh server at the same
// distance.
class TwoSites {
 public:
  explicit TwoSites(Millis oneWay)
      : pair_({.westsSlots = 2, .oneWayDelay = oneWay}, [](Pair& pair) {
          pair.east.output("mkdir data");
          pair.west.start("exec unshare -m sh -c 'mount -t tmpfs none data && exec ferryd'");
        }) {
    shell(
        "ssh-keygen -q -t ed25519 -N '' -f key; mkdir -p /run/sshd; echo "
        "sshd:x:65533:65534::/:/bin/false >> passwd");
    server_ = pair_.east.spawn(
        fmt::format("exec /usr/sbin/sshd -D -f /dev/null -h $PWD/key -o ListenAddress={} -o "
                    "PidFile=none -o StrictModes=no "
                    "-o AuthorizedKeysFile=$PWD/key.pub -o PasswordAuthentication=no",
                    port_.address()));
    if (oneWay > Millis(0)) relay_.emplace(port_.number(), oneWay);
    demo::awaitThat("sshd answers",
                    [&] { return pair_.east.run(ssh() + " 127.0.0.1 true").exitCode == 0; });
  }

  std::string shell(const std::string& line) const { return pair_.east.output(line); }
  [[nodiscard]] std::string path(const std::string& name) const {
    return pair_.machine.dir() / name;
  }
  [[nodiscard]] double bytesSent() const { return trafficFrom(pair_.east).bytes; }

  // From `bsub` in that workspace until the job's command runs. It returns once the job has ended,
  // and its copy is idle.
  [[nodiscard]] double secondsToStart(const std::string& workspace) const {
    shell(
        fmt::format("sync; top=$PWD; cd {}; date +%s%N > $top/times; bsub -K -q away -o /dev/null "
                    "\"date +%s%N >> $top/times\"",
                    workspace));
    demo::awaitThat("the copy is idle",
                    [&] { return pair_.east.run("ls -d west/spool/*/*/workspace").out.empty(); });
    return spansOf(test::readFile(path("times"))).at(0) / 1000;
  }

  [[nodiscard]] double secondsToRsync(const std::string& workspace) const {
    shell("sync");
    return secondsOf([&] {
      shell(fmt::format("rsync -a -e \"{}\" {}/ 127.0.0.1:$PWD/mirror", ssh(), workspace));
    });
  }

  // The files are moved aside, and removed only later. Without a journal, ext4 is slow to make
  // files just after many were removed.
  void forgetCopies() {
    shell(
        fmt::format("mkdir -p old/{0}; for top in mirror west/spool/*/cache east/spool/*/cache; do "
                    "! test -e $top || mv $top $(mktemp -d -p old/{0}); done; find old/{0} -type f "
                    "-size +9M -delete",
                    ++forgotten_));
  }

 private:
  [[nodiscard]] std::string ssh() const {
    const std::string address = relay_ ? relay_->address() : port_.address();
    return fmt::format(
        "ssh -q -F /dev/null -i {} -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p "
        "{}",
        path("key"), address.substr(address.find(':') + 1));
  }

  Pair pair_;
  ReservedPort port_;
  std::unique_ptr<ChildProcess> server_;
  std::optional<test::Relay> relay_;
  int forgotten_ = 0;
};

void compareWithRsync(const Plan& plan, Millis roundTrip, Scores& scores) {
  TwoSites sites(roundTrip / 2);
  const std::size_t mebibytes = plan.size(2048, 2);
  const std::size_t files = plan.size(100'000, 200);
  sites.shell(fmt::format("mkdir data/large data/small; head -c {}M /dev/urandom > data/large/file",
                          mebibytes));
  writeSmallFiles(sites.path("data/small"), files);
  sites.shell("ferry workspace init data/large; ferry workspace init data/small");
  const auto row = [&](const std::string& what, double target) {
    return Comparison{fmt::format("{}, with {} ms of round trip, in s", what, roundTrip.count()),
                      "rsync", Better::Less, target};
  };
  Comparison large = row(fmt::format("First transfer of a file of {} MiB", mebibytes), 1 / 1.1);
  Comparison small = row(fmt::format("First transfer of {} small files", files), 1 / 1.5);
  Comparison unchanged = row("A start in that tree, unchanged", 1);
  const auto play = [&](Comparison& comparison, const std::string& workspace) {
    comparison.ours.push_back(sites.secondsToStart(workspace));
    comparison.theirs.push_back(sites.secondsToRsync(workspace));
  };
  for (std::size_t round = 0; round < plan.rounds && plan.wants("large"); ++round) {
    play(large, "data/large");
    sites.forgetCopies();
  }
  for (std::size_t round = 0; round < plan.rounds && plan.wants("small"); ++round) {
    play(small, "data/small");
    play(unchanged, "data/small");
    sites.forgetCopies();
  }
  for (Comparison* comparison : {&large, &small, &unchanged}) {
    if (!comparison->ours.empty()) scores.compare(std::move(*comparison));
  }
}

void measureTraffic(const Plan& plan, Scores& scores) {
  const TwoSites sites({});
  const std::size_t mebibytes = plan.size(1024, 16);
  const std::size_t jobs = plan.size(200, 4);
  sites.shell(fmt::format("cd data; ferry workspace init; head -c {}M /dev/urandom > reference",
                          mebibytes));
  const auto sentBy = [&](const std::string& options) {
    const double before = sites.bytesSent();
    sites.shell(
        fmt::format("cd data; bsub -K -q away {} 'tail -c 9 reference > end.$LSB_JOBINDEX'; tail "
                    "-c 9 reference | cmp - $(ls -t end.* | head -1)",
                    options));
    return (sites.bytesSent() - before) / bounds::kMiB;
  };
  double sent = 0;
  const double seconds = secondsOf([&] { sent = sentBy(fmt::format("-J 'use[1-{}]'", jobs)); });
  scores.under(fmt::format("Copies that cross the link for {} jobs over a reference of {} MiB",
                           jobs, mebibytes),
               sent / static_cast<double>(mebibytes), 1.05);
  scores.show("Those jobs on two slots, in s", seconds);
  sites.shell(
      fmt::format("cd data; {{ head -c {0}001 reference; head -c 1M /dev/urandom; tail -c +{0}002 "
                  "reference; }} > new; mv new reference",
                  mebibytes * 400));
  scores.under("MiB that cross after 1 MiB is inserted", sentBy(""), 8);
}

}  // namespace

void measureWorkspaces(const Plan& plan, Scores& scores) {
  if (::geteuid() != 0 || !std::filesystem::exists("/usr/sbin/sshd") ||
      !std::filesystem::exists("/usr/bin/rsync"))
    throw Unavailable("It needs root, rsync and openssh-server.");
  if (plan.wants("traffic")) measureTraffic(plan, scores);
  if (plan.wants("near")) compareWithRsync(plan, Millis(0), scores);
  if (plan.wants("far")) compareWithRsync(plan, Millis(100), scores);
}

}  // namespace ferry::bench
