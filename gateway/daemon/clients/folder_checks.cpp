#include "gateway/daemon/clients/folder_checks.h"

#include <system_error>

#include "platform/child_process.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr int kPatienceMillis = 3000;
constexpr std::size_t kMostFolderChecks = 8;
// A positive answer is cached, so that a loop of submissions starts only one helper process.
constexpr Seconds kSharedFor{60};
constexpr std::size_t kMostRemembered = 1000;

bool seemsShared(const Account& user, const FolderQuestion& question) try {
  ChildProcess::Launch launch{
      .words = {programDir() + "/ferry-look", std::to_string(user.uid.value),
                std::to_string(user.gid.value)},
      .environment = {"FERRY_FOLDER=" + question.folder},
      .folder = "/"};
  for (const Gid group : user.groups) launch.words.push_back(std::to_string(group.value));
  ChildProcess helper(std::move(launch));
  return helper.wait(kPatienceMillis) != 0 || mayBeSameFolder(question.mark, helper.output());
} catch (const std::system_error&) {
  return true;
}

}  // namespace

void FolderChecks::check(const Account& user, FolderQuestion question,
                         std::function<void(bool shared)> done) {
  const auto known = sharedUntil_.find({user.uid, question});
  if (running_ == kMostFolderChecks ||
      (known != sharedUntil_.end() && steadyNow() < known->second)) {
    return done(true);
  }
  ++running_;
  workers_.run([this, user, question = std::move(question), done = std::move(done)] {
    loop_.post([this, uid = user.uid, question, done, shared = seemsShared(user, question)] {
      --running_;
      if (sharedUntil_.size() == kMostRemembered) sharedUntil_.clear();
      if (shared) sharedUntil_[{uid, question}] = steadyNow() + kSharedFor;
      done(shared);
    });
  });
}

}  // namespace ferry
