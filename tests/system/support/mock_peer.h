#pragma once

#include <zmq.hpp>

#include "schema/peer.h"
#include "tests/system/support/federation.h"

namespace ferry::test {

// Dials a test's gateway with the keys of another of its clusters, and says whatever it is told to.
// Calls block, and throw if the gateway does not answer.
class MockPeer {
 public:
  MockPeer(const Cluster& self, const Cluster& gateway);

  // Begins a session and reconciles, as a gateway with a new store would.
  void greet(const std::vector<Holding>& holdings = {});
  // Returns once the gateway has stored the message.
  void deliver(MessageBody body);
  // The same without waiting.
  void post(MessageBody body);
  Chunk read(const AttemptKey& key, Part part, std::uint32_t copy = 0);

  // Offers one slot in the queue `normal`, and waits for a job.
  Forward takeJob();
  // Answers reads of any output with these bytes, until the gateway releases an attempt. Without
  // a checksum they get the right one.
  void serveOutput(const std::string& bytes, const std::string& checksum = "");

  void sendBytes(std::string_view bytes);

  // What its frames say from now on.
  std::uint32_t version = kOldestPeerProtocolVersion;
  std::uint32_t newestVersion = kPeerProtocolVersion;
  Millis clockAhead{};
  std::uint16_t revision = kRevision;

 private:
  void send(FrameBody body, std::uint64_t count);
  Frame receive();
  // Answers reads and heartbeats meanwhile.
  template <class Wanted>
  Wanted awaitMessage(const std::string& output, const std::string& checksum = "");

  std::string name_;
  zmq::context_t context_;
  zmq::socket_t socket_{context_, zmq::socket_type::dealer};
  Nonce theirSession_;
  std::uint64_t frames_ = 0;
  Sequence sent_;
};

}  // namespace ferry::test
