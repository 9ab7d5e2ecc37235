#include "gateway/commands/demo/demo.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "gateway/commands/demo/demo_cluster.h"
#include "gateway/commands/demo/private_slurm.h"
#include "gateway/commands/session.h"
#include "platform/host.h"

namespace ferry {
namespace {

namespace fs = std::filesystem;
using demo::Cluster;
using demo::queueSection;

constexpr std::string_view kJobScript = R"(#!/bin/sh
#BSUB -J work
echo "Job $LSB_JOBID is running in cluster $LSB_EXEC_CLUSTER."
echo "$LSB_JOBID" >> started
while [ -e busy ]; do sleep 0.1; done
echo "$LSB_JOBID" >> ended
)";

constexpr std::string_view kLimit = R"(Begin Limit
NAME = survey_abroad
PROJECTS = survey
FWD_JOBS = 1
End Limit
)";

constexpr const char* kListJobs = "bjobs -a -o 'jobid:6 stat:5 queue:8 project:10 forward_cluster'";

constexpr const char* kGpuJob =
    "bsub -K -J gpu -R 'select[Mem24] rusage[mem=2G]' -gpu num=1 -oo gpu.out "
    "'echo Node $LSB_HOSTS has GPU $CUDA_VISIBLE_DEVICES'";
constexpr const char* kStripedJob =
    "bsub -K -J tasks -n 4 -R 'span[stripe]' -oo tasks.out blaunch printenv SLURMD_NODENAME";

std::string sandboxScript() { return programDir() + "/ferry-slurm-sandbox"; }

template <class... Arguments>
void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  print(fmt::format(format, std::forward<Arguments>(arguments)...) + "\n");
}

// Blocks the signals that would end the demo, so that it can first stop what it started.
class Interruptions {
 public:
  struct Interrupted {};

  Interruptions() {
    ::sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) ::sigaddset(&signals_, signal);
    ::sigprocmask(SIG_BLOCK, &signals_, nullptr);
  }

  void throwIfAny() const {
    const timespec now{};
    if (::sigtimedwait(&signals_, nullptr, &now) > 0) throw Interrupted();
  }

  void awaitOne() const {
    int signal = 0;
    ::sigwait(&signals_, &signal);
  }

 private:
  sigset_t signals_{};
};

class Folder {
 public:
  explicit Folder(const std::string& wanted) : temporary_(wanted.empty()) {
    if (temporary_) {
      path_ = fs::absolute(fs::temp_directory_path() / "ferry-demo-XXXXXX");
      if (::mkdtemp(path_.data()) == nullptr) throwErrno(path_);
      return;
    }
    std::error_code error;
    fs::create_directories(wanted, error);
    if (error) throw std::system_error(error, wanted);
    if (!fs::is_empty(wanted)) {
      throw std::runtime_error(wanted + " is not empty; give --dir a new or empty folder");
    }
    path_ = fs::canonical(wanted);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    if (temporary_) fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  bool temporary_;
  std::string path_;
};

// Slurm needs a short, plain path, which the demo's own folder may not have.
struct TemporarySlurm {
  Folder folder{""};
  PrivateSlurm cluster{sandboxScript(), folder.path(), {}};
};

class Demo {
 public:
  explicit Demo(const DemoOptions& options) : folder_(options.dir) {
    if (options.withSlurm) slurm_.emplace();
  }
  Demo(const Demo&) = delete;
  Demo& operator=(const Demo&) = delete;
  ~Demo() { stop(); }

  void tour() {
    startFederation();
    showOverflow();
    showForwardUsers();
    showLimit();
    showCrash();
    showSeparateFiles();
    if (westHasOwnDisk_) showWorkspace();
    if (slurm_) showSlurm();
  }

  void keepRunning() const {
    say("\nThe federation is still running. In another terminal:\n\n"
        "  cd {}\n"
        "  eval \"$({} env east)\"\n"
        "  bsub -K -clusters north -o hello.out 'echo Hello from $LSB_EXEC_CLUSTER'\n"
        "  cat hello.out",
        shellWord(folder_.path()), shellWord(programDir() + "/ferry"));
    if (slurm_) {
      say("  {}\n  {}\n  SLURM_CONF={} squeue -t all", kGpuJob, kStripedJob,
          slurm_->cluster.confFile());
    }
    say("  ferry top\n\nEast's status page is at http://{}/", page_.address());
    say("\nEach cluster's folder holds its configuration and its log. Ctrl-C stops everything.");
    interruptions_.awaitOne();
  }

 private:
  void startFederation() {
    heading(slurm_ ? "Three clusters: east and west have one slot each, and north has Slurm"
                   : "Three clusters: east and west have one slot each, and north has two");
    const std::string targets = "SNDJOBS_TO = normal@west+1 normal@north";
    east_.write("lsb.queues", queueSection("normal", {targets}) +
                                  queueSection("private", {targets, "FWD_USERS = all ~" + user()}) +
                                  queueSection("westward", {"SNDJOBS_TO = normal@west"}));
    east_.write("lsb.resources", kLimit);
    east_.output(
        fmt::format("sed -i '/^End Gateway/i HTTP      = {}' east/ferry.conf", page_.address()));
    for (const Cluster* peer : {&west_, &north_}) {
      peer->write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east"}));
      peer->trust(east_);
      east_.trust(*peer);
    }
    for (Cluster* cluster : {&west_, &north_, &east_}) {
      if (::geteuid() == 0) cluster->append("lsf.conf", "LSF_ROOT_USER=Y\n");
    }
    startWest();
    startNorth();
    east_.start();
    east_.awaitLink(west_);
    east_.awaitLink(north_);
    writeAll(openFile(folder_.path() + "/work.sh", O_WRONLY | O_CREAT, 0755).get(), kJobScript);
    say("We type every command at east, in {}.", folder_.path());
    show("cat east/lsb.queues");
    show("ferry status");
  }

  // Mounts a private tmpfs on the folder `project` for west, where the kernel allows that, so that
  // west does not see east's files there.
  void startWest() {
    east_.output("mkdir project");
    // An ordinary user may mount only as the root of a user namespace. A second namespace then maps
    // that root back to the user.
    const bool root = ::geteuid() == 0;
    const std::string asUser =
        root ? "" : fmt::format("unshare --map-user={} --map-group={} ", ::geteuid(), ::getegid());
    const auto withOwnDisk = [&](const std::string& program) {
      return fmt::format("exec unshare {} sh -c 'mount -t tmpfs none project && exec {}{}'",
                         root ? "-m" : "-rm", asUser, program);
    };
    westHasOwnDisk_ = west_.run(withOwnDisk("true")).exitCode == 0;
    west_.start(westHasOwnDisk_ ? withOwnDisk("ferryd") : "exec ferryd");
  }

  void startNorth() {
    if (!slurm_) {
      north_.start();
      return;
    }
    north_.output("sed -i '/^SLOTS/d; /^ADAPTER/s/local/slurm/' north/ferry.conf");
    north_.start("SLURM_CONF=" + slurm_->cluster.confFile() + " exec ferryd");
  }

  void showOverflow() const {
    heading("A job stays home while there is room, and overflows when there is none");
    say("Each job runs for as long as the file `busy` exists.");
    show("touch busy");
    show("bsub -o %J.out < work.sh", "Job <1>");
    show("bsub -o %J.out < work.sh", "Job <2>");
    await("bjobs -noheader -o 'stat forward_cluster' 1 2", "RUN -\nRUN west\n");
    show(kListJobs);
    await("bpeek 2", "cluster west");
    show("bpeek 2");
  }

  void showForwardUsers() const {
    heading("FWD_USERS keeps a job home, though north has room");
    show("bsub -q private -o %J.out < work.sh", "Job <3>");
    await("bjobs -p 3", "FWD_USERS");
    show("ferry why 3", "FWD_USERS");
  }

  void showLimit() const {
    heading("A limit lets the project `survey` forward one job at a time");
    show("cat east/lsb.resources");
    show("bsub -P survey -o %J.out < work.sh", "Job <4>");
    show("bsub -P survey -o %J.out < work.sh", "Job <5>");
    await("bjobs -noheader -o 'stat forward_cluster' 4 5", "RUN north\nPEND -\n");
    show("bjobs -p 5", "survey_abroad");
    show("blimits -fwd", "1/1");
  }

  void showCrash() {
    heading("East's gateway is killed with three jobs running and two pending");
    say("\n$ kill -9 {}", east_.pid());
    east_.stop(SIGKILL);
    say("\nThe three jobs end while it is away.");
    show("rm busy");
    await("sort ended", "1\n2\n4\n");
    say("\n$ ferryd &");
    east_.start();
    await("bjobs -a -noheader -o stat", "DONE\nDONE\nDONE\nDONE\nDONE\n");
    show(kListJobs);
    await("bjobs -noheader -o 'stat forward_cluster' 3", "DONE -\n");
    show("grep 'is running in cluster [a-z]' ?.out", "2.out:Job 2 is running in cluster west.");
    if (east_.output("sort started") != "1\n2\n3\n4\n5\n") {
      throw std::runtime_error("the jobs did not each run once");
    }
    say("\nNothing was lost: each job ran once, and its output is here at east.");
  }

  void showSeparateFiles() const {
    heading("West has a disk of its own for the folder `project`");
    if (!westHasOwnDisk_) {
      say("This part is left out: it needs a mount namespace, which this machine does not allow.");
      return;
    }
    show("touch busy; printf '3\\n1\\n2\\n' > project/numbers");
    show("bsub -o %J.out < work.sh", "Job <6>");
    say("\nEast is full again. A job that may need any file of its folder stays at home.");
    show("cd project && bsub -q westward 'sort numbers > at-home'", "Job <7>");
    await("ferry why 7", "does not see the job's folder");
    show("ferry why 7");
    say("\nA job that names its files is portable. It goes, and is DONE once its result is home.");
    show("cd project && bsub -K -q westward -f 'numbers >' -f 'sorted <' 'sort numbers > sorted'",
         "Job <8>");
    show("cat project/sorted", "1\n2\n3\n");
    show("rm busy");
    await("bjobs -noheader -o 'stat forward_cluster' 7 8", "DONE -\nDONE west\n");
    show("bjobs -o 'jobid stat forward_cluster' 7 8");
    show("cmp project/sorted project/at-home && echo The answers are the same.");
  }

  void showWorkspace() const {
    heading("In a workspace, the whole project travels, and a job need name no file");
    show("cd project && ferry workspace init", "is now a workspace");
    show(
        "cd project && bsub -K -clusters west -oo job.log 'pwd; sort -r numbers > reversed; rm "
        "at-home'",
        "is submitted");
    show("grep -x '/.*project' project/job.log; ls project; cat project/reversed", "3\n2\n1\n");
    if (east_.run("test -e project/at-home").exitCode == 0)
      throw std::runtime_error("the removal did not come home");
    say("\nThe job found the project under the same path, and what it changed is home.");
    await("cd project && ferry workspace status", "last used");
    show("cd project && ferry workspace status");
  }

  void showSlurm() const {
    heading("Only one of north's Slurm nodes has the resource Mem24 and GPUs");
    show("lshosts", "(Mem24)");
    show(kGpuJob, "is submitted");
    show("grep '^Node' gpu.out", "Node s2 has GPU 0");
    show("bjobs -a -l -J gpu", "<s2@north>");

    heading("Four tasks are striped over three nodes, and blaunch starts them");
    await("bhosts north | awk '$5 == 0' | wc -l", "3");
    show("bhosts");
    show(kStripedJob, "is submitted");
    show("bjobs -a -o 'jobid stat exec_host' -J tasks", "2*s");
    show("grep -x 's[0-9]' tasks.out | sort | uniq -c", " s3\n");
  }

  // Jobs outlive their gateways, so they are killed before the gateways are stopped.
  void stop() {
    for (Cluster* cluster : {&east_, &west_, &north_}) {
      try {
        if (!cluster->isStarted()) continue;
        demo::awaitThat("jobs end", [&] {
          const char* const line = "export LSB_NTRIES=1; bkill -s KILL 0 >&2; bjobs -r; bjobs -s";
          return cluster->run(line).out.empty();
        });
        cluster->stop(SIGTERM);
      } catch (const std::exception& error) {
        std::fprintf(stderr, "Stopping %s: %s\n", cluster->name().c_str(), error.what());
      }
    }
  }

  [[nodiscard]] std::string user() const { return east_.output("printf %s \"$(id -un)\""); }

  static void heading(std::string_view text) { say("\n=== {} ===", text); }

  void show(const std::string& line, std::string_view promised = "") const {
    interruptions_.throwIfAny();
    const std::string printed = east_.output(line);
    print(fmt::format("\n$ {}\n{}", line, printed));
    if (printed.find(promised) == std::string::npos) {
      throw std::runtime_error(fmt::format("`{}` should have shown {}", line, promised));
    }
  }

  void await(const std::string& line, std::string_view wanted) const {
    demo::awaitThat(fmt::format("`{}` shows {}", line, wanted), [&] {
      interruptions_.throwIfAny();
      return east_.run(line).out.find(wanted) != std::string::npos;
    });
  }

  Interruptions interruptions_;
  Folder folder_;
  std::optional<TemporarySlurm> slurm_;
  ReservedPort page_;
  bool westHasOwnDisk_ = false;
  Cluster east_{programDir(), folder_.path(), "east", 1};
  Cluster west_{programDir(), folder_.path(), "west", 1};
  Cluster north_{programDir(), folder_.path(), "north", 2};
};

}  // namespace

int runDemo(const DemoOptions& options) {
  if (options.withSlurm) {
    if (const auto why = PrivateSlurm::whyUnavailable(sandboxScript()))
      throw std::runtime_error(*why);
  }
  try {
    Demo demo(options);
    demo.tour();
    if (!options.exitWhenDone) demo.keepRunning();
    return 0;
  } catch (const Interruptions::Interrupted&) {
    return 128 + SIGINT;
  }
}

}  // namespace ferry
