// For tests that give a gateway too much.
#pragma once

#include <fmt/core.h>

#include "gateway/config/loader.h"
#include "platform/frames.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"
#include "tests/system/support/federation.h"

namespace ferry::test {

inline constexpr int kCommandMiB = 256;
inline constexpr int kGatewayMiB = 768;

// Goes before a command, and caps its memory and CPU time, so that a program that swallows its
// input fails. The sanitizers need terabytes of address space, so they get no cap on memory.
inline std::string capped([[maybe_unused]] int mebibytes) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  return "prlimit --cpu=200 ";
#else
  return fmt::format("prlimit --cpu=60 --data={} ", mebibytes * (1LL << 20U));
#endif
}

inline std::string cappedGateway() { return "exec " + capped(kGatewayMiB) + "ferryd"; }

inline Fd connectTo(const Cluster& cluster) {
  return connectUnix(cluster.envDir() + "/state", kSocketName);
}

inline Reply replyOn(const Fd& socket) {
  return decode<Reply>(receiveFrame(socket.get(), bounds::kClientFrameBytes).value());
}

// As the test's own account, and without the checks that a command makes first.
inline Reply askDirectly(const Cluster& cluster, RequestBody body) {
  const Fd socket = connectTo(cluster);
  sendFrame(socket.get(), encode(Request{.body = std::move(body)}));
  return replyOn(socket);
}

}  // namespace ferry::test
