#include "tests/support/private_network.h"

#include <fcntl.h>
#include <sched.h>

#include <stdexcept>

#include "platform/child_process.h"

namespace ferry::test {

PrivateNetwork::PrivateNetwork()
    : before_(openFile("/proc/thread-self/ns/net", O_RDONLY)),
      entered_(::unshare(CLONE_NEWNET) == 0) {
  constexpr int kPatienceMillis = 60'000;
  if (!entered_) return;
  // With 127.0.0.1 alone, the resolver takes the machine to have no IPv4.
  ChildProcess setUp(
      {.words = {"/bin/sh", "-c", "ip link set lo up && ip addr add 127.0.0.2/8 dev lo"},
       .environment = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin"},
       .folder = "/"});
  if (setUp.wait(kPatienceMillis) != 0) throw std::runtime_error(setUp.errors());
}

PrivateNetwork::~PrivateNetwork() {
  if (entered_) ::setns(before_.get(), CLONE_NEWNET);
}

}  // namespace ferry::test
