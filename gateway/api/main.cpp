// `ferry-api` serves one user's HTTP requests, as that user. It is a client of the gateway like any
// command, so the same hooks, rules and log apply, and no request's body is parsed as root.
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gateway/api/own_gateway.h"
#include "gateway/api/routes.h"
#include "platform/frames.h"
#include "platform/version.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

void serveCalls() {
  ::umask(S_IWGRP | S_IWOTH);
  while (const auto frame = receiveFrame(STDIN_FILENO, bounds::kApiBodyBytes + bounds::kMiB)) {
    std::optional<api::OwnGateway> gateway;
    const api::Ask ask = [&](RequestBody request) {
      return (gateway ? *gateway : gateway.emplace()).ask(std::move(request));
    };
    sendFrame(STDIN_FILENO, encode(api::serve(decode<ApiCall>(*frame), ask)));
  }
}

}  // namespace
}  // namespace ferry

int main(int argc, char** argv) try {
  if (ferry::answersVersion({argv, static_cast<std::size_t>(argc)})) return 0;
  if (argc > 1 || ::isatty(STDIN_FILENO) != 0) {
    fmt::print("A gateway starts ferry-api to serve a user's HTTP requests; users need not.\n");
    return 2;
  }
  ferry::serveCalls();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "ferry-api: {}\n", error.what());
  return 1;
}
