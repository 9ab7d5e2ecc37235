// One request's connection to the gateway, made as a command of the same user would make it.
#pragma once

#include "gateway/client/client.h"

namespace ferry::api {

class OwnGateway {
 public:
  // It reads the configuration, so a change there takes effect at once, as it does for commands.
  OwnGateway()
      : config_(loadClientConfig(envDirFromEnvironment())),
        client_({.stateDir = config_.stateDir, .retries = 0}) {}

  [[nodiscard]] const ClientConfig& config() const { return config_; }
  Client& client() { return client_; }

  // As api::Ask.
  ReplyBody ask(RequestBody request) try {
    return client_.askUntilAnswered(std::move(request));
  } catch (const RequestFailed& refusal) {
    return refusal.failure();
  } catch (const GatewayAway& absence) {
    return Failure{FailureKind::Busy, absence.what()};
  }

 private:
  ClientConfig config_;
  Client client_;
};

}  // namespace ferry::api
