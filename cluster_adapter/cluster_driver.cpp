#include "cluster_adapter/cluster_driver.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <thread>

#include "cluster_adapter/adapters.h"
#include "cluster_adapter/attempt_tracker.h"
#include "cluster_adapter/node_abilities.h"
#include "cluster_adapter/output/report.h"
#include "cluster_adapter/spool_layout.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// Makes the folder and its parents with mode 0755 whatever the umask, since every user must be able
// to enter them.
void makeOpenFolders(const std::filesystem::path& folder) {
  if (::access(folder.c_str(), F_OK) == 0 || !folder.has_relative_path()) return;
  makeOpenFolders(folder.parent_path());
  if (::mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST) {
    throwErrno("cannot make the spool folder " + folder.string());
  }
  checked(::chmod(folder.c_str(), 0755), folder.string());
}

std::string usableSpool(const std::string& spoolDir) {
  std::string folder = std::filesystem::absolute(spoolDir);
  makeOpenFolders(folder);
  // NFS may deny root the right to write. Users then make their own folders, so that is no error.
  const int needs = ::geteuid() == 0 ? F_OK : W_OK | X_OK;
  checked(::access(pathIn(folder, ".").c_str(), needs), "cannot use the spool folder " + folder);
  return folder;
}

// The free space that jobs must leave in the spool. On a disk apart from the store's, it need only
// hold other jobs' output and results. The margin stops a job before the gateway would refuse new
// ones.
std::uint64_t spoolFloor(const DriverSettings& settings, const std::string& spoolDir) {
  constexpr std::uint64_t kOwnDiskBytes = 12 * bounds::kMiB;
  constexpr std::uint64_t kMarginBytes = 4 * bounds::kMiB;
  const auto state = statusAt(settings.stateDir);
  const auto spool = statusAt(spoolDir);
  const bool shared = state && spool && state->st_dev == spool->st_dev;
  return kMarginBytes +
         (shared ? settings.minFreeBytes : std::min(settings.minFreeBytes, kOwnDiskBytes));
}

// Helpers run in `/`, where a relative path would name another file.
std::string absoluteProgram(const std::string& program) {
  return program.empty() ? program : std::filesystem::absolute(program).string();
}

}  // namespace

// Owns the driver's thread. Its methods are called on the owner's thread, and post their work to
// the driver's.
class ClusterDriver::Worker {
 public:
  Worker(EventLoop& owner, const DriverSettings& settings, Listener listener)
      : owner_(owner),
        listener_(std::move(listener)),
        spoolDir_(usableSpool(settings.spoolDir)),
        watch_(loop_, [this](const AttemptKey& key) { tracker_.refresh(key); }),
        helpers_(loop_, {}, watch_.descriptor()),
        adapter_(makeAdapter(settings.adapter.id, {loop_, helpers_, adapterListener()})),
        tracker_({loop_, helpers_, watch_, *adapter_}, spoolDir_, [this](Observation seen) {
          tell([this, seen = std::move(seen)]() mutable { listener_.observed(std::move(seen)); });
        }) {
    configure(settings);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      const std::stop_callback wakeUp(stop, [this] { loop_.post([] {}); });
      while (!stop.stop_requested()) loop_.runOnce();
    });
  }

  void configure(DriverSettings settings) {
    settings.helperProgram = absoluteProgram(settings.helperProgram);
    settings.runner = absoluteProgram(settings.runner);
    loop_.post([this, settings = std::move(settings)] {
      nodeAbilities_ = nodeAbilities(settings);
      helpers_.reconfigure({settings.helperProgram, spoolDir_, settings.patience,
                            spoolFloor(settings, spoolDir_), searchPathOf(settings)});
      adapter_->configure(settings);
    });
  }

  void execute(std::vector<OrderWithContent> orders) {
    loop_.post([this, orders = std::move(orders)]() mutable {
      for (OrderWithContent& order : orders) tracker_.execute(std::move(order));
    });
  }

  void book(Booking booking, std::function<void(std::string)> done) {
    loop_.post([this, booking = std::move(booking), done = std::move(done)] {
      adapter_->book(booking, [this, done](const std::string& problem) {
        tell([done, problem] { done(problem); });
      });
    });
  }

  void request(const Account& account, HelperRequest request, Done done) {
    HelperPool::Answer answer = answerTo(account, request, std::move(done));
    loop_.post([this, account, request = std::move(request), answer = std::move(answer)]() mutable {
      tracker_.request(account, std::move(request), std::move(answer));
    });
  }

  void requestOutOfTurn(const Account& account, HelperRequest request, Done done) {
    HelperPool::Answer answer = answerTo(account, request, std::move(done));
    loop_.post([this, account, request = std::move(request), answer = std::move(answer)]() mutable {
      helpers_.call(account, request, std::move(answer));
    });
  }

 private:
  Adapter::Listener adapterListener() {
    return {.changed = [this](const AttemptKey& key) { tracker_.refresh(key); },
            .capacity = [this](BackendCapacity capacity) { passOn(std::move(capacity)); }};
  }

  void passOn(BackendCapacity capacity) {
    capacity.abilities.insert(capacity.abilities.end(), nodeAbilities_.begin(),
                              nodeAbilities_.end());
    tell([this, capacity = std::move(capacity)]() mutable {
      listener_.capacity(std::move(capacity));
    });
  }

  HelperPool::Answer answerTo(const Account& account, const HelperRequest& request, Done done) {
    const auto* work = std::get_if<CacheRequest>(&request.body);
    const bool delivers = isOneOf<DeliverKept, ReturnFile, ReturnLeftovers>(request) ||
                          (work != nullptr && std::holds_alternative<ApplyChanges>(work->step));
    const bool keeps = delivers || isOneOf<StageChunk>(request);
    std::string folder = keeps ? UserSpool::of(spoolDir_, account.uid).kept(request.key) : "";
    return [this, delivers, folder = std::move(folder), done = std::move(done)](
               HelperReply reply, HelperPool::HelperOutcome fate) {
      const bool refused = fate == HelperPool::HelperOutcome::Answered && !reply.problem.empty();
      FileOutcome outcome{
          .problem = std::move(reply.problem),
          .final = refused || (delivers && fate == HelperPool::HelperOutcome::Stalled),
          .bytes = std::move(reply.bytes),
          .folder = folder,
          .file = reply.file,
          .missing = reply.missing,
          .arrived = reply.arrived,
          .survey = std::move(reply.survey),
          .cache = std::move(reply.cache),
          .uses = std::move(reply.uses)};
      tell([done, outcome = std::move(outcome)]() mutable { done(std::move(outcome)); });
    };
  }

  // Runs a task on the owner's thread, unless the ClusterDriver is gone by then.
  void tell(EventLoop::Task task) {
    owner_.post([alive = std::weak_ptr(alive_), task = std::move(task)] {
      if (!alive.expired()) task();
    });
  }

  EventLoop& owner_;
  const Listener listener_;
  const std::string spoolDir_;
  const std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  std::vector<std::string> nodeAbilities_;
  EventLoop loop_;
  SpoolWatch watch_;
  HelperPool helpers_;
  std::unique_ptr<Adapter> adapter_;
  AttemptTracker tracker_;
  std::jthread thread_;  // Last, so that it stops first.
};

ClusterDriver::ClusterDriver(EventLoop& loop, DriverSettings settings, Listener listener)
    : worker_(std::make_unique<Worker>(loop, settings, std::move(listener))) {}

ClusterDriver::~ClusterDriver() = default;

void ClusterDriver::reconfigure(DriverSettings settings) {
  worker_->configure(std::move(settings));
}

void ClusterDriver::execute(std::vector<OrderWithContent> orders) {
  worker_->execute(std::move(orders));
}

void ClusterDriver::book(Booking booking, std::function<void(std::string)> done) {
  worker_->book(std::move(booking), std::move(done));
}

void ClusterDriver::readOutput(const Account& account, const AttemptKey& key, OutputPlace place,
                               Part part, std::uint64_t offset, Done done) {
  worker_->request(account, {key, ReadOutput{place == OutputPlace::KeptCopy, part, offset}},
                   std::move(done));
}

void ClusterDriver::stage(const Account& account, const AttemptKey& key, Part part,
                          std::uint64_t offset, std::string bytes, Done done) {
  worker_->request(account, {key, StageChunk{part, offset, std::move(bytes)}}, std::move(done));
}

void ClusterDriver::deliver(const Account& account, EndedRun run, Done done,
                            const std::string& script) {
  const AttemptKey key = run.placement.key;
  // The extra byte lets the report tell that the script is longer than its quotation.
  std::string quoted = script.substr(0, kQuotedScriptBytes + 1);
  worker_->request(account, {key, DeliverKept{std::move(run), std::move(quoted)}}, std::move(done));
}

void ClusterDriver::transfer(const Account& account, const AttemptKey& key, FileRequest request,
                             Done done) {
  std::visit(
      [&](auto& body) {
        worker_->requestOutOfTurn(account, {key, std::move(body)}, std::move(done));
      },
      request);
}

void ClusterDriver::remove(const CleanupTask& cleanup, Done done) {
  worker_->request(cleanup.account, {cleanup.key, RemoveFolder{cleanup.kind}}, std::move(done));
}

}  // namespace ferry
