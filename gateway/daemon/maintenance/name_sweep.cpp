#include "gateway/daemon/maintenance/name_sweep.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <mutex>
#include <set>
#include <utility>

#include "gateway/daemon/maintenance/accounts.h"
#include "gateway/reports/mapping_check.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr std::size_t kSweepThreads = 16;
constexpr Millis kPaceInterval{40};
constexpr Seconds kSweepPatience{1};
// An administrator waits for this sweep, and expects its answers to be in force afterwards.
constexpr Seconds kAwaitedSweepPatience{3};
// A change of groups makes the core count all jobs again, so answers are passed on in batches.
constexpr Seconds kSweepReportInterval{5};
constexpr Millis kSweepPoll{200};

// What the calling thread has used so far.
struct ThreadUse {
  std::chrono::microseconds processor{};
  std::int64_t waits = 0;

  static ThreadUse now() {
    rusage use{};
    ::getrusage(RUSAGE_THREAD, &use);
    return {Seconds(use.ru_utime.tv_sec + use.ru_stime.tv_sec) +
                std::chrono::microseconds(use.ru_utime.tv_usec + use.ru_stime.tv_usec),
            use.ru_nvcsw};  // NOLINT(cppcoreguidelines-pro-type-union-access)
  }
};

// Users are the most numerous, and the least likely to have changed.
int urgencyOf(std::optional<NameKind> kind) {
  if (!kind) return 0;
  return kind == NameKind::User ? 2 : 1;
}

}  // namespace

// What the threads share. They may outlive the sweep.
struct NameSweep::Work {
  struct Name {
    NameQuestion question;
    std::optional<NameKind> was;
    std::optional<GroupLookups> answer;  // Guarded by the mutex.
  };

  [[nodiscard]] std::size_t size() const { return names.size() + users.size(); }

  void serve() {
    for (std::size_t i = next++; i < size(); i = next++) {
      const ThreadUse before = ThreadUse::now();
      if (i < names.size()) {
        GroupLookups answer;
        lookUpName(*config, names[i].question, answer);
        const auto lock = finish(before);
        names[i].answer = std::move(answer);
      } else {
        AccountAnswer answer = askNameService(users[i - names.size()]);
        const auto lock = finish(before);
        accounts.push_back(std::move(answer));
      }
    }
  }

  // Counts a lookup, and returns with the mutex held.
  std::unique_lock<std::mutex> finish(const ThreadUse& before) {
    const ThreadUse after = ThreadUse::now();
    std::unique_lock lock(mutex);
    ThreadUse& sum = recentUse ? *recentUse : recentUse.emplace();
    sum.processor += after.processor - before.processor;
    sum.waits += after.waits - before.waits;
    return lock;
  }

  std::shared_ptr<const Config> config;
  std::vector<Name> names;
  std::vector<std::string> users;
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::vector<AccountAnswer> accounts;  // Guarded by the mutex.
  std::optional<ThreadUse> recentUse;   // The same. It is of the lookups since the last keepPace().
};

NameSweep::NameSweep(EventLoop& loop, const Core& core, Plan plan, std::function<void()> progressed)
    : plan_(std::move(plan)),
      progressed_(std::move(progressed)),
      work_(std::make_shared<Work>()),
      reportAt_(steadyNow() + (plan_.awaitsNewNames ? kAwaitedSweepPatience : kSweepPatience)),
      poll_(loop),
      pace_(loop),
      threads_(loop, kSweepThreads + 1) {
  work_->config = plan_.config;
  for (NameQuestion& question : nameQuestionsOf(*plan_.config)) {
    const std::optional<NameKind> was = core.kindOfName(question.name, question.external);
    if (plan_.onlyMissing && was != NameKind::Missing) continue;
    if (!was) ++newNames_;
    work_->names.push_back({std::move(question), was});
  }
  std::ranges::stable_sort(work_->names, {},
                           [](const Work::Name& name) { return urgencyOf(name.was); });
  // Any known account may stand in for a slow lookup, so none may stay unchecked for long.
  if (!plan_.onlyMissing) {
    work_->users = core.usersWithJobs();
    const std::set<std::string> withJobs(work_->users.begin(), work_->users.end());
    for (Account& account : core.knownAccounts()) {
      if (!account.outdated && !withJobs.contains(account.name))
        work_->users.push_back(std::move(account.name));
    }
  }
  if (plan_.mappings == Mappings::Unchecked || plan_.config->userMap.empty()) mappings_.emplace();
  addThreads(1);
  poll_.start({}, [this] { check(); });
}

NameSweep::~NameSweep() { work_->next = work_->size(); }

void NameSweep::addThreads(std::size_t more) {
  if (work_->next >= work_->size()) return;
  for (; more > 0 && running_ < kSweepThreads; --more, ++running_) {
    threads_.run([this, work = work_] {
      work->serve();
      return [this] {
        if (--running_ == 0) check();
      };
    });
  }
  pace_.start(kPaceInterval, [this] { keepPace(); });
}

// Lookups in a plain file are work for the processor, which further threads would take from the
// loop. So the threads are doubled only while lookups wait for a server, and all together use less
// than a third of a core.
void NameSweep::keepPace() {
  std::unique_lock lock(work_->mutex);
  const std::optional<ThreadUse> use = std::exchange(work_->recentUse, std::nullopt);
  lock.unlock();
  const bool wait = !use || (use->waits > 0 && 3 * use->processor < kPaceInterval);
  addThreads(wait ? running_ : 0);
}

bool NameSweep::isComplete() const { return running_ == 0 && mappings_.has_value(); }

void NameSweep::check() {
  const bool due = plan_.awaitsNewNames
                       ? steadyNow() >= reportAt_ && hasAnswered(newNames_)
                       : steadyNow() >= reportAt_ || (!reported_ && cannotEndInTime());
  const bool awaitsMappings = plan_.mappings == Mappings::Awaited && !mappings_;
  if (!mappings_ && (running_ == 0 || (due && awaitsMappings))) checkMappings();
  if (isComplete()) {
    poll_.cancel();
  } else {
    poll_.start(kSweepPoll, [this] { check(); });
    if (!due || awaitsMappings) return;
  }
  reportAt_ = steadyNow() + kSweepReportInterval;
  reported_ = true;
  const std::function<void()> survivesThis = progressed_;
  survivesThis();
}

// A start need not wait for more than the groups, if the users would not be done in time anyway.
bool NameSweep::cannotEndInTime() const {
  const auto firstUser = std::ranges::find(work_->names, NameKind::User, &Work::Name::was);
  const Millis taken = steadyNow() - (reportAt_ - kSweepPatience);
  const auto begun = static_cast<std::int64_t>(work_->next.load());
  return taken >= kSweepPoll &&
         2 * begun * kSweepPatience < static_cast<std::int64_t>(work_->size()) * taken &&
         hasAnswered(static_cast<std::size_t>(firstUser - work_->names.begin()));
}

bool NameSweep::hasAnswered(std::size_t first) const {
  const std::scoped_lock lock(work_->mutex);
  return std::all_of(work_->names.begin(),
                     work_->names.begin() + static_cast<std::ptrdiff_t>(first),
                     [](const Work::Name& name) { return name.answer.has_value(); });
}

GroupLookups NameSweep::answersSoFar() const {
  GroupLookups all;
  const std::scoped_lock lock(work_->mutex);
  for (const auto& [question, was, answer] : work_->names) {
    if (answer) {
      std::ranges::copy(answer->groups, std::back_inserter(all.groups));
      std::ranges::copy(answer->users, std::back_inserter(all.users));
      std::ranges::copy(answer->missing, std::back_inserter(all.missing));
      std::ranges::copy(answer->problems, std::back_inserter(all.problems));
    } else if (was == NameKind::User) {
      all.users.push_back(question.name);  // It goes on hiding a group of the same name.
    }
  }
  return all;
}

void NameSweep::checkMappings() {
  if (std::exchange(checkingMappings_, true)) return;
  threads_.run([this, config = plan_.config, answers = answersSoFar()] {
    return [this, problems = ferry::checkMappings(config, answers, Uid{::geteuid()})] {
      mappings_ = problems;
      check();
    };
  });
}

NameSweep::Findings NameSweep::findings() {
  GroupLookups answers = answersSoFar();
  const std::scoped_lock lock(work_->mutex);
  return {.names = {.groups = std::move(answers.groups),
                    .users = std::move(answers.users),
                    .missing = std::move(answers.missing),
                    .coversMissing = plan_.onlyMissing && isComplete(),
                    .accounts = std::exchange(work_->accounts, {})},
          .problems = std::move(answers.problems),
          .mappings = mappings_.value_or(std::vector<Problem>())};
}

}  // namespace ferry
