#include "gateway/daemon/clients/web_service.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "cluster_adapter/command_pool.h"
#include "gateway/config/loader.h"
#include "gateway/daemon/clients/clients.h"

namespace ferry {
namespace {

// A job that is submitted over HTTP gets these too, as if its user had just logged in.
std::vector<std::string> workerEnvironment(const Account& account, const std::string& envDir) {
  std::vector<std::string> entries{"HOME=" + account.home, "USER=" + account.name,
                                   "LOGNAME=" + account.name, "FERRY_ENVDIR=" + envDir,
                                   "PATH=" + commandsDir() + ":/usr/local/bin:/usr/bin:/bin"};
  for (std::string& own : ownEnvironment()) {
    if (own.starts_with("TZ=")) entries.push_back(std::move(own));
  }
  return entries;
}

pid_t startWorker(const std::string& envDir, const Account& account, const Fd& socket) {
  const Fd nowhere = openFile("/dev/null", O_WRONLY);
  return startCommand(programDir() + "/ferry-runner",
                      {account, {programDir() + "/ferry-api"}, workerEnvironment(account, envDir)},
                      {socket.get(), nowhere.get(), nowhere.get()});
}

}  // namespace

// The web server's threads may be waiting for an answer from the loop. They are released first,
// because the loop is about to join them.
WebService::~WebService() {
  const std::scoped_lock lock(mutex_);
  open_ = false;
  changed_.notify_all();
}

void WebService::start(const Config& config) {
  web_ = std::make_unique<web::Web>(
      web::Gateway{.askAnonymously = std::bind_front(&WebService::ask, this),
                   .lookUpAccount = std::bind_front(&WebService::lookUpAccount, this),
                   .startWorker = std::bind_front(startWorker, config.envDir),
                   .changes = {std::bind_front(&Store::lastEvent, &store_),
                               std::bind_front(&Store::scanStateChanges, &store_)},
                   .warn = [this](const std::string& line) { log_.warn(line); }},
      histograms_);
  for (AccessToken& token : core_.view().accessTokens()) web_->putToken(std::move(token));
  web_->listenLocally(listenUnix(config.stateDir, kApiSocketName));
}

void WebService::configure(const Config& config) {
  if (!web_) start(config);
  const HttpConfig& http = config.http;
  try {
    web_->configure(http);
    problem_.clear();
    const std::string url =
        http.address.empty()
            ? ""
            : fmt::format("http{}://{}/", http.certificate.empty() ? "" : "s", http.address);
    if (std::exchange(url_, url) != url && !url.empty())
      log_.inform("the status page is at " + url);
  } catch (const std::runtime_error& error) {
    url_.clear();
    problem_ = error.what();
    log_.warn(fmt::format(
        "HTTP is not served as configured: {}; mend that, then run `badmin reconfig`", problem_));
  }
}

void WebService::committed(std::span<const Change> changes) {
  for (const Change& change : changes) {
    if (const auto* token = std::get_if<AccessToken>(&change)) web_->putToken(*token);
    if (const auto* dropped = std::get_if<DropAccessToken>(&change)) web_->dropToken(dropped->hash);
    if (std::holds_alternative<StateChanges>(change)) web_->noteStateChanges();
  }
}

void WebService::lookUpAccount(Uid uid, web::Gateway::AccountFound done) {
  loop_.post([this, uid, done = std::move(done)] {
    accounts_.lookUp(uid, [uid, done](const AccountAnswer& answer) {
      answer.account ? done(*answer.account) : done(whyNoAccount(uid, answer));
    });
  });
}

void WebService::answer(RequestId request, ReplyBody reply) {
  const std::scoped_lock lock(mutex_);
  if (request != latest_) return;
  reply_ = std::move(reply);
  changed_.notify_all();
}

ReplyBody WebService::ask(RequestBody question) {
  constexpr Seconds kPatience{5};
  constexpr Millis kLongestPause{100};
  Failure silence{FailureKind::Busy, "The gateway does not answer"};
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, kPatience, [&] { return !asking_ || !open_; }) || !open_)
    return silence;
  asking_ = true;
  reply_.reset();
  latest_ = latest_.next();
  const SteadyTime asked = steadyNow();
  loop_.post([this, request = latest_, question = std::move(question)] {
    core_->inquire(request, question);
  });
  changed_.wait_for(lock, kPatience, [&] { return reply_ || !open_; });
  std::optional<ReplyBody> reply = std::exchange(reply_, std::nullopt);
  changed_.wait_for(lock, std::min(steadyNow() - asked, kLongestPause), [&] { return !open_; });
  asking_ = false;
  changed_.notify_all();
  return std::move(reply).value_or(silence);
}

}  // namespace ferry
