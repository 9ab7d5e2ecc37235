#include "cluster_adapter/survey.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "cluster_adapter/helper_pool.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

namespace fs = std::filesystem;

// These bounds apply to each user, since a user can make any number of false attempt folders.
constexpr std::size_t kMaxStrays = 10'000;
constexpr std::size_t kMaxManifestBytes = 32 * bounds::kMiB;

std::optional<AttemptKey> keyOfName(const std::string& origin, std::string_view name) {
  std::string_view rest = name.substr(std::min(name.size(), origin.size()));
  const auto take = [&](auto& number, int base) {
    if (rest.empty()) return;
    const char* const end = std::to_address(rest.end());
    rest = {std::from_chars(&*rest.begin() + 1, end, number, base).ptr, end};
  };
  AttemptKey key{.origin = origin};
  take(key.epoch.value, 16);
  take(key.id.value, 10);
  take(key.index, 10);
  take(key.attempt.value, 10);
  return attemptName(key) == name ? std::optional(key) : std::nullopt;
}

// The owners of the folders that are named after their owner, and that this gateway can act as.
std::vector<Uid> usersOf(const std::string& spoolDir, Survey& survey) {
  std::vector<Uid> users;
  std::error_code error;
  const fs::directory_iterator entries(spoolDir, error);
  if (error)
    survey.problems.push_back(fmt::format("cannot list {}: {}", spoolDir, error.message()));
  for (const auto& entry : entries) {
    struct stat status{};
    if (::lstat(entry.path().c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        entry.path().filename() == std::to_string(status.st_uid) &&
        (::geteuid() == 0 || ::geteuid() == status.st_uid)) {
      users.push_back({status.st_uid});
    }
  }
  return users;
}

// Searches one user's part of the spool. Failures throw std::runtime_error.
class UserScan {
 public:
  UserScan(HelperPool::Settings settings, Account account, const SurveyQuestion& question,
           Survey& survey)
      : account_(std::move(account)),
        question_(question),
        survey_(survey),
        deadline_(steadyNow() + settings.patience),
        helpers_(loop_, std::move(settings), noWatches_.get()) {}

  void run() {
    for (std::string after;;) {
      const HelperReply page = ask({{.origin = question_.origin}, ListAttempts{after}});
      if (!page.problem.empty()) throw std::runtime_error(page.problem);
      if (page.bytes.empty()) return;
      for (const std::string_view name : partsOf(page.bytes, "/")) {
        after = name;
        const std::optional<AttemptKey> key = keyOfName(question_.origin, after);
        if (key && !question_.isKnown(*key)) read(*key);
      }
    }
  }

 private:
  HelperReply ask(const HelperRequest& request) {
    reply_.reset();
    helpers_.call(account_, request, [this](HelperReply reply, HelperPool::HelperOutcome) {
      reply_ = std::move(reply);
    });
    while (!reply_) {
      if (steadyNow() >= deadline_) throw std::runtime_error("it took too long");
      loop_.runOnce(deadline_);
    }
    return std::move(*reply_);
  }

  void read(const AttemptKey& key) {
    const HelperReply reply = ask({key, ReadManifest{}});
    manifestBytes_ += reply.bytes.size();
    if (++strays_ > kMaxStrays || manifestBytes_ > kMaxManifestBytes) {
      throw std::runtime_error("it holds too many unknown attempts");
    }
    try {
      auto manifest = decode<JobManifest>(reply.bytes);
      if (manifest.key != key) throw DecodeError("it is another attempt's");
      manifest.account = account_;
      survey_.strays.push_back(std::move(manifest));
    } catch (const DecodeError&) {
      if (std::exchange(complained_, true)) return;
      survey_.problems.push_back(
          fmt::format("{} of {} has no sheet of its own", attemptName(key), account_.name));
    }
  }

  Account account_;
  const SurveyQuestion& question_;
  Survey& survey_;
  SteadyTime deadline_;
  std::size_t strays_ = 0;
  std::size_t manifestBytes_ = 0;
  bool complained_ = false;
  std::optional<HelperReply> reply_;
  EventLoop loop_;
  Fd noWatches_ = openFile("/dev/null", O_RDONLY);
  HelperPool helpers_;
};

}  // namespace

Survey surveySpool(const DriverSettings& settings, const SurveyQuestion& question) {
  const HelperPool::Settings helpers{fs::absolute(settings.helperProgram),
                                     fs::absolute(settings.spoolDir), settings.patience / 3};
  const SteadyTime deadline = steadyNow() + 4 * settings.patience;
  Survey survey;
  for (const Uid uid : usersOf(helpers.spoolDir, survey)) {
    try {
      if (steadyNow() >= deadline) throw std::runtime_error("there was no time left");
      std::optional<Account> account = question.accountOf(uid);
      if (!account) throw std::runtime_error("no account has that uid");
      UserScan(helpers, std::move(*account), question, survey).run();
    } catch (const std::runtime_error& error) {
      survey.problems.push_back(fmt::format(
          "cannot look through {}: {}", UserSpool::of(helpers.spoolDir, uid).root, error.what()));
    }
  }
  std::ranges::sort(survey.strays, {}, &JobManifest::key);
  return survey;
}

}  // namespace ferry
