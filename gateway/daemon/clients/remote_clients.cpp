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

// Credentials that wait for munged. Their senders may have left.
constexpr std::size_t kMostProving = 1024;
// The network's, the two ends of the tunnel, and ZeroMQ's mailbox.
constexpr std::size_t kDescriptorsPerGuest = 4;

// What the pieces of a request take on the wire, at most.
std::size_t wireBytes(const ContentRef& request) {
  return request.bytes + request.bytes / bounds::kKiB;
}

}  // namespace

class RemoteClients::Line final : public Clients::Line {
 public:
  Line(Guests& guests, Route guest, std::shared_ptr<const Visit> visit)
      : guests_(guests), guest_(guest), visit_(std::move(visit)) {}
  ~Line() override { guests_.close(guest_); }

  void send(std::string_view reply) override {
    guest::sendInPieces(reply, [this](std::string_view piece) { guests_.send(guest_, piece); });
  }

  // What it may send counts as sent, since ZeroMQ may be holding it.
  [[nodiscard]] std::size_t bufferedBytes() const override {
    return visit_->expected.bytes + guests_.unsentBytes(guest_);
  }

 private:
  Guests& guests_;
  Route guest_;
  std::shared_ptr<const Visit> visit_;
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

void RemoteClients::receive(Route guest, std::string_view frame) {
  std::shared_ptr<Visit>& visit = visits_[guest];
  if (!visit) visit = std::make_shared<Visit>();
  if (visit->proving) {
    complain(guest, "it did not wait for the answer to its credential");
    guests_.close(guest);
  } else if (visit->expected.bytes == 0) {
    prove(guest, frame);
  } else if (guest::addPiece(visit->request, frame)) {
    finishRequest(guest, *visit);
  }
}

void RemoteClients::prove(Route guest, std::string_view credential) {
  if (mungeSocket_ == kNoMunge) {
    return turnAway(guest, {Kind::Refused, "The gateway takes commands from its own host only"});
  }
  if (proving_ == kMostProving) return turnAway(guest, {Kind::Away, "The gateway is busy"});
  ++proving_;
  visits_.at(guest)->proving = true;
  workers_.run([this, guest, socket = mungeSocket_, text = std::string(credential)] {
    loop_.post([this, guest, opened = openCredential(socket, text)] {
      --proving_;
      if (visits_.contains(guest)) judge(guest, opened);
    });
  });
}

void RemoteClients::judge(Route guest, const OpenedCredential& credential) {
  const std::shared_ptr<Visit> visit = visits_.at(guest);
  visit->proving = false;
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
  const std::optional<guest::CredentialPayload> claim = guest::parsePayload(credential.payload);
  if (!claim || claim->gateway != ownKey_) return deny("The credential is not for this gateway");
  if (visit->client && credential.uid != visit->uid)
    return deny("The connection is another user's");
  if (claim->request.bytes == 0 || claim->request.bytes > bounds::kClientFrameBytes) {
    return turnAway(guest, {Kind::Refused,
                            fmt::format("A request has 1 to {} bytes", bounds::kClientFrameBytes)});
  }
  if (!visit->client) {
    if (!clients_.hasRoomFor(credential.uid, kDescriptorsPerGuest)) {
      return turnAway(guest, {Kind::Away, Clients::kNoRoom});
    }
    visit->uid = credential.uid;
    visit->client = clients_.admit(credential.uid, kDescriptorsPerGuest,
                                   std::make_unique<Line>(guests_, guest, visit));
  }
  visit->expected = claim->request;
  guests_.allow(guest, wireBytes(claim->request));
  guests_.send(guest, toFrame(RelayStatus{Kind::Go}));
}

void RemoteClients::finishRequest(Route guest, Visit& visit) {
  const std::string request = std::exchange(visit.request, {});
  guests_.allow(guest, 0);
  if (contentRefOf(request) == std::exchange(visit.expected, {})) {
    return clients_.receive(visit.client, request);
  }
  const std::string problem = "User permission denied. The credential is for another request";
  complain(guest, problem);
  clients_.refuse(visit.client, {FailureKind::PermissionDenied, problem});
}

void RemoteClients::turnAway(Route guest, const RelayStatus& status) {
  complain(guest, status.problem);
  guests_.send(guest, toFrame(status));
}

// At most one line a second, so that a flood cannot fill the log.
void RemoteClients::complain(Route guest, const std::string& problem) {
  if (steadyNow() < nextComplaint_) return;
  nextComplaint_ = steadyNow() + Seconds(1);
  log_.warn(fmt::format("turned away a command from {}: {}", guests_.addressOf(guest), problem));
}

void RemoteClients::forget(Route guest) {
  if (const auto visit = visits_.extract(guest)) clients_.drop(visit.mapped()->client, "");
}

}  // namespace ferry
