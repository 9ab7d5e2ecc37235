#include "gateway/daemon/clients/remote_clients.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/config/server.h"
#include "gateway/link/guest_protocol.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/content.h"

namespace ferry {
namespace {

using Kind = RelayStatus::Kind;

// Bounds the credentials that wait for munged. The bound on connections is not enough, since their
// senders may have disconnected.
constexpr std::size_t kMostVerifying = 1024;
// A guest uses a descriptor for its TCP connection, one for each end of the tunnel, and one for
// ZeroMQ's mailbox.
constexpr std::size_t kDescriptorsPerGuest = 4;

// Returns an upper bound on the size of a request on the wire, with the framing of its pieces.
std::size_t wireBytes(const ContentRef& request) {
  return request.bytes + request.bytes / bounds::kKiB;
}

}  // namespace

class RemoteClients::Transport final : public Clients::Transport {
 public:
  Transport(Guests& guests, ConnectionId guest, std::shared_ptr<const GuestState> state)
      : guests_(guests), guest_(guest), state_(std::move(state)) {}
  ~Transport() override { guests_.close(guest_); }

  void send(std::string_view reply) override {
    guest::sendInPieces(reply, [this](std::string_view piece) { guests_.send(guest_, piece); });
  }

  // The whole of an announced request counts as buffered, since ZeroMQ may already be holding it.
  [[nodiscard]] std::size_t bufferedBytes() const override {
    return state_->expected.bytes + guests_.unsentBytes(guest_);
  }

 private:
  Guests& guests_;
  ConnectionId guest_;
  std::shared_ptr<const GuestState> state_;
};

RemoteClients::RemoteClients(EventLoop& loop, const Log& log, Guests& guests, Clients& clients,
                             const Config& config)
    : loop_(loop),
      log_(log),
      guests_(guests),
      clients_(clients),
      ownKey_(config.publicKey),
      mungeSocket_(config.mungeSocket) {
  guests_.welcome({.received = std::bind_front(&RemoteClients::receive, this),
                   .left = std::bind_front(&RemoteClients::forget, this)});
}

void RemoteClients::receive(ConnectionId guest, std::string_view frame) {
  std::shared_ptr<GuestState>& state = states_[guest];
  if (!state) state = std::make_shared<GuestState>();
  if (state->verifying) {
    logProblem(guest, "it did not wait for the answer to its credential");
    guests_.close(guest);
  } else if (state->expected.bytes == 0) {
    verify(guest, frame);
  } else if (guest::addPiece(state->request, frame)) {
    finishRequest(guest, *state);
  }
}

void RemoteClients::verify(ConnectionId guest, std::string_view credential) {
  if (mungeSocket_ == kNoMunge) {
    return turnAway(guest,
                    {Kind::Refused,
                     "The gateway takes commands from its own host only; run the command there"});
  }
  if (verifying_ == kMostVerifying) return turnAway(guest, {Kind::Away, "The gateway is busy"});
  ++verifying_;
  states_.at(guest)->verifying = true;
  workers_.run([this, guest, socket = mungeSocket_, text = std::string(credential)] {
    loop_.post([this, guest, opened = openCredential(socket, text)] {
      --verifying_;
      if (states_.contains(guest)) onCredential(guest, opened);
    });
  });
}

void RemoteClients::onCredential(ConnectionId guest, const OpenedCredential& credential) {
  const std::shared_ptr<GuestState> state = states_.at(guest);
  state->verifying = false;
  const auto deny = [&](std::string_view why) {
    turnAway(guest, {Kind::Refused, fmt::format("User permission denied. {}", why)});
  };
  if (credential.outcome == OpenedCredential::Outcome::NoAnswer) {
    return turnAway(
        guest, {Kind::Away, "munged does not answer on the gateway's host: " + credential.problem});
  }
  if (credential.outcome != OpenedCredential::Outcome::Valid) {
    return deny("MUNGE on the gateway's host says: " + credential.problem);
  }
  const std::optional<guest::CredentialPayload> payload = guest::parsePayload(credential.payload);
  if (!payload || payload->gateway != ownKey_)
    return deny("The credential is not for this gateway");
  if (state->client && credential.uid != state->uid)
    return deny("The connection is another user's");
  if (payload->request.bytes == 0 || payload->request.bytes > bounds::kClientFrameBytes) {
    return turnAway(guest, {Kind::Refused,
                            fmt::format("A request has 1 to {} bytes", bounds::kClientFrameBytes)});
  }
  if (!state->client) {
    if (!clients_.hasRoomFor(credential.uid, kDescriptorsPerGuest)) {
      return turnAway(guest, {Kind::Away, Clients::kNoRoom});
    }
    state->uid = credential.uid;
    state->client = clients_.admit(credential.uid, kDescriptorsPerGuest,
                                   std::make_unique<Transport>(guests_, guest, state));
  }
  state->expected = payload->request;
  guests_.allow(guest, wireBytes(payload->request));
  guests_.send(guest, toFrame(RelayStatus{Kind::Go}));
}

void RemoteClients::finishRequest(ConnectionId guest, GuestState& state) {
  const std::string request = std::exchange(state.request, {});
  guests_.allow(guest, 0);
  if (contentRefOf(request) == std::exchange(state.expected, {})) {
    return clients_.receive(state.client, request);
  }
  const std::string problem = "User permission denied. The credential is for another request";
  logProblem(guest, problem);
  clients_.refuse(state.client, {FailureKind::PermissionDenied, problem});
}

void RemoteClients::turnAway(ConnectionId guest, const RelayStatus& status) {
  logProblem(guest, status.problem);
  guests_.send(guest, toFrame(status));
}

// At most one line a second, so that a flood cannot fill the log.
void RemoteClients::logProblem(ConnectionId guest, const std::string& problem) {
  if (steadyNow() < nextComplaint_) return;
  nextComplaint_ = steadyNow() + Seconds(1);
  log_.warn(fmt::format("turned away a command from {}: {}", guests_.addressOf(guest), problem));
}

void RemoteClients::forget(ConnectionId guest) {
  if (const auto state = states_.extract(guest)) clients_.drop(state.mapped()->client, "");
}

}  // namespace ferry
