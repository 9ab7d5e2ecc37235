#include "gateway/daemon/clients/clients.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cerrno>

#include "gateway/config/loader.h"
#include "gateway/core/requests/request_table.h"
#include "gateway/syntax/submit/text_options.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr Millis kSweepInterval{250};
constexpr Seconds kStallLimit{30};
constexpr std::size_t kBufferedBytesPerUser = 256 * bounds::kMiB;
// Each `bsub -K` holds a connection for as long as its job lasts.
constexpr rlim_t kWantedDescriptors = 65'536;
constexpr int kAcceptsPerTurn = 64;

// Raises the limit on open descriptors, and returns how many the clients may use. The other half is
// left for the store, the links and the jobs.
std::size_t claimDescriptors() {
  rlimit limit{};
  checked(::getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kWantedDescriptors));
  checked(::setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
  return std::min(limit.rlim_cur, kWantedDescriptors) / 2;
}

class LocalTransport final : public Clients::Transport {
 public:
  LocalTransport(EventLoop& loop, Fd socket, FrameChannel::Handlers handlers)
      : channel_(loop, std::move(socket), bounds::kClientFrameBytes, std::move(handlers)) {}

  void send(std::string_view reply) override { channel_.send(reply); }
  [[nodiscard]] std::size_t bufferedBytes() const override { return channel_.bufferedBytes(); }

 private:
  FrameChannel channel_;
};

}  // namespace

Failure whyNoAccount(Uid uid, const AccountAnswer& answer) {
  if (answer.failed) return {FailureKind::Busy, "The gateway's name service does not answer"};
  return {FailureKind::PermissionDenied,
          fmt::format("User permission denied. The gateway's host has no account with uid {}; ask "
                      "an administrator to add one",
                      uid.value)};
}

Clients::Clients(EventLoop& loop, const Log& log, Accounts& accounts, const std::string& stateDir,
                 Handlers handlers)
    : loop_(loop),
      log_(log),
      accounts_(accounts),
      handlers_(std::move(handlers)),
      listener_(listenUnix(stateDir, kSocketName)),
      freeDescriptors_(claimDescriptors()) {
  listen();
}

Clients::~Clients() { loop_.unwatch(listener_.get()); }

void Clients::listen() {
  loop_.watch(listener_.get(), EPOLLIN, [this] { accept(); });
}

void Clients::accept() {
  for (int i = 0; i < kAcceptsPerTurn; ++i) {
    Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (socket) {
      admitLocal(std::move(socket));
      continue;
    }
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) {
      loop_.unwatch(listener_.get());
      pause_.start(kSweepInterval, [this] { listen(); });
    }
    return;
  }
}

void Clients::admitLocal(Fd socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  checked(::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size), "SO_PEERCRED");
  const Uid uid{credentials.uid};
  if (!hasRoomFor(uid, 1)) {
    logProblem(uid, "it has too many connections open");
    FrameChannel(loop_, std::move(socket), 0, {})
        .send(encode(Reply{Failure{FailureKind::Busy, kNoRoom}}));
    return;
  }
  const RequestId id = lastId_.next();
  FrameChannel::Handlers handlers{
      .received = [this, id](std::string_view message) { receive(id, message); },
      .closed = [this, id](const std::string& problem) { drop(id, problem); }};
  admit(uid, 1, std::make_unique<LocalTransport>(loop_, std::move(socket), std::move(handlers)));
}

// A user may take half of what the others have left, so there is always room for one more user.
bool Clients::hasRoomFor(Uid uid, std::size_t descriptors) const {
  const auto held = descriptorsOf_.find(uid);
  return (held == descriptorsOf_.end() ? 0 : held->second) + descriptors <= freeDescriptors_;
}

RequestId Clients::admit(Uid uid, std::size_t descriptors, std::unique_ptr<Transport> transport) {
  descriptorsOf_[uid] += descriptors;
  freeDescriptors_ -= descriptors;
  lastId_ = lastId_.next();
  connections_[lastId_] = {.uid = uid,
                           .descriptors = descriptors,
                           .transport = std::move(transport),
                           .lastEmpty = steadyNow()};
  if (!sweeper_.running()) sweeper_.start(kSweepInterval, [this] { sweep(); });
  return lastId_;
}

bool Clients::beginRequest(RequestId id) {
  const auto found = connections_.find(id);
  if (found == connections_.end()) return false;
  found->second.lastEmpty = steadyNow();
  if (!std::exchange(found->second.asking, true)) return true;
  drop(id, "it asked again before its reply");
  return false;
}

void Clients::refuse(RequestId id, Failure failure) {
  if (beginRequest(id)) reply(id, std::move(failure));
}

void Clients::receive(RequestId id, std::string_view message) {
  if (!beginRequest(id)) return;
  if (const std::optional<FolderQuestion> question = parseFolderQuestion(message)) {
    return withAccount(id, [this, id, question](const Account& user) {
      folders_.check(user, *question,
                     [this, id](bool shared) { reply(id, ConditionSettled{shared}); });
    });
  }
  auto request = std::make_shared<Request>();
  try {
    *request = decode<Request>(message);
    syntax::upgradeTextOptions(request->body);
  } catch (const syntax::Error& error) {
    return reply(id, Failure{FailureKind::Refused, error.what()});
  } catch (const DecodeError& error) {
    return reply(id, Failure{FailureKind::Refused,
                             fmt::format("The request cannot be read: {}", error.what())});
  }
  if (request->version < kOldestClientProtocolVersion ||
      request->version > kClientProtocolVersion) {
    return reply(
        id, Failure{FailureKind::Refused,
                    fmt::format("The command speaks version {} of the protocol, and the gateway "
                                "version {}; use the commands of the gateway's release",
                                request->version, kClientProtocolVersion)});
  }
  connections_.at(id).purpose = purposeOf(request->body);
  withAccount(id, [this, id, request](const Account& caller) {
    handlers_.asked(id, caller, std::move(request->body));
  });
}

void Clients::withAccount(RequestId id, std::function<void(const Account&)> use) {
  const Uid uid = connections_.at(id).uid;
  accounts_.lookUp(uid, [this, id, uid, use = std::move(use)](const AccountAnswer& answer) {
    if (!connections_.contains(id)) return;
    if (answer.account) {
      connections_.at(id).user = answer.account->name;
      return use(*answer.account);
    }
    reply(id, whyNoAccount(uid, answer));
  });
}

void Clients::reply(RequestId request, ReplyBody body) {
  if (const auto found = connections_.find(request); found != connections_.end())
    refusals_.note(found->second.uid, found->second.user, found->second.purpose, body);
  replyEncoded(request, encode(Reply{std::move(body)}));
}

void Clients::replyEncoded(RequestId request, std::string_view reply) {
  const auto connection = connections_.find(request);
  if (connection == connections_.end()) return;
  connection->second.asking = false;
  connection->second.transport->send(reply);
}

void Clients::drop(RequestId id, const std::string& problem) {
  const auto entry = connections_.extract(id);
  if (!entry) return;
  const Connection& connection = entry.mapped();
  if (!problem.empty()) logProblem(connection.uid, problem);
  freeDescriptors_ += connection.descriptors;
  std::size_t& held = descriptorsOf_.at(connection.uid);
  held -= connection.descriptors;
  if (held == 0) descriptorsOf_.erase(connection.uid);
  if (connection.asking) handlers_.left(id);
}

void Clients::sweep() {
  const SteadyTime now = steadyNow();
  std::map<Uid, std::size_t> buffered;
  std::vector<std::pair<RequestId, std::string>> offenders;
  for (auto& [id, connection] : connections_) {
    const std::size_t bytes = connection.transport->bufferedBytes();
    if (bytes == 0) {
      connection.lastEmpty = now;
    } else if (now >= connection.lastEmpty + kStallLimit) {
      offenders.emplace_back(id, "it stalled in the middle of a message");
    } else if (buffered[connection.uid] += bytes;
               buffered[connection.uid] > kBufferedBytesPerUser) {
      offenders.emplace_back(id, "its unfinished messages take too much memory");
    }
  }
  for (const auto& [id, problem] : offenders) drop(id, problem);
  if (!connections_.empty()) sweeper_.start(kSweepInterval, [this] { sweep(); });
}

// At most one line a second, so that a flood cannot fill the log.
void Clients::logProblem(Uid uid, const std::string& problem) {
  if (steadyNow() < nextComplaint_) return;
  nextComplaint_ = steadyNow() + Seconds(1);
  log_.warn(fmt::format("turned away a client of uid {}: {}", uid.value, problem));
}

}  // namespace ferry
