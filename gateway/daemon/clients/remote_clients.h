// Authenticates commands on other hosts. Each request comes with a MUNGE credential that names this
// gateway and the request's hash. Once that is verified, Clients serves the request like a local
// one.
#pragma once

#include <map>
#include <memory>

#include "gateway/daemon/clients/clients.h"
#include "gateway/link/guests.h"
#include "gateway/link/munge.h"
#include "platform/relay_status.h"

namespace ferry {

class RemoteClients {
 public:
  RemoteClients(EventLoop& loop, const Log& log, Guests& guests, Clients& clients,
                const Config& config);

  void reconfigure(const Config& config) {
    ownKey_ = config.publicKey;
    mungeSocket_ = config.mungeSocket;
  }

 private:
  class Transport;

  struct GuestState {
    Uid uid;
    RequestId client;  // Unset until its first credential is verified.
    bool verifying = false;
    ContentRef expected;  // The request that it may now send, if any.
    std::string request;
  };

  void receive(ConnectionId guest, std::string_view frame);
  void verify(ConnectionId guest, std::string_view credential);
  void onCredential(ConnectionId guest, const OpenedCredential& credential);
  void finishRequest(ConnectionId guest, GuestState& state);
  void turnAway(ConnectionId guest, const RelayStatus& status);
  void logProblem(ConnectionId guest, const std::string& problem);
  void forget(ConnectionId guest);

  EventLoop& loop_;
  const Log& log_;
  Guests& guests_;
  Clients& clients_;
  CurveKey ownKey_;
  std::string mungeSocket_;
  std::map<ConnectionId, std::shared_ptr<GuestState>> states_;
  std::size_t verifying_ = 0;
  SteadyTime nextComplaint_;
  WorkerPool workers_{2};
};

}  // namespace ferry
