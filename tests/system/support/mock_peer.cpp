#include "tests/system/support/mock_peer.h"

#include "gateway/config/loader.h"
#include "gateway/link/socket.h"
#include "platform/host.h"
#include "schema/logic/abilities.h"
#include "schema/logic/content.h"
#include "schema/wire/codec.h"

namespace ferry::test {
namespace {

constexpr Nonce kSession{7};

}  // namespace

MockPeer::MockPeer(const Cluster& self, const Cluster& gateway) : name_(self.name()) {
  const auto mine = loadConfig(self.envDir(), KeyUse::WithSecret).config;
  const auto theirs = loadConfig(gateway.envDir(), KeyUse::PublicOnly).config;
  socket_.set(zmq::sockopt::linger, 0);
  socket_.set(zmq::sockopt::rcvtimeo, 60'000);
  socket_.set(zmq::sockopt::sndtimeo, 60'000);
  socket_.set(zmq::sockopt::curve_serverkey, link::bytesOf(theirs->publicKey));
  socket_.set(zmq::sockopt::curve_publickey, link::bytesOf(mine->publicKey));
  socket_.set(zmq::sockopt::curve_secretkey, link::bytesOf(mine->secretKey));
  socket_.connect("tcp://" + theirs->listen);
}

void MockPeer::greet(const std::vector<Holding>& holdings) {
  send(Hello{.cluster = name_, .epoch = {1}}, 0);
  Frame answer = receive();
  while (answer.receiverSession != kSession) answer = receive();
  theirSession_ = answer.senderSession;
  send(Hello{.cluster = name_, .epoch = {1}, .established = true}, 0);
  for (const Holding& holding : holdings) post(holding);
  post(HoldingsEnd{});
  post(Reconciled{});
  // Waiting would drop the gateway's reads of the holdings' output.
  if (holdings.empty()) deliver(Inquiry{});
  send(Summary{}, ++frames_);
}

void MockPeer::post(MessageBody body) {
  sent_ = sent_.next();
  send(Delivery{sent_, {std::move(body)}}, ++frames_);
}

void MockPeer::deliver(MessageBody body) {
  post(std::move(body));
  awaitThat("the gateway acknowledges", [&] {
    const Frame frame = receive();
    const auto* acknowledgement = std::get_if<Acknowledge>(&frame.body);
    return acknowledgement != nullptr && acknowledgement->applied == sent_;
  });
}

Chunk MockPeer::read(const AttemptKey& key, Part part, std::uint32_t copy) {
  send(ReadChunk{{1}, key, part, 0, copy}, 0);
  Frame frame;
  awaitThat("the gateway answers a read", [&] {
    frame = receive();
    return std::holds_alternative<Chunk>(frame.body);
  });
  return std::get<Chunk>(frame.body);
}

template <class Wanted>
Wanted MockPeer::awaitMessage(const std::string& output, const std::string& checksum) {
  std::optional<Wanted> found;
  awaitThat("the gateway sends a message", [&] {
    const Frame frame = receive();
    if (const auto* read = std::get_if<ReadChunk>(&frame.body)) {
      const std::string bytes = output.substr(std::min(read->offset, output.size()));
      const ContentHash hash = contentRefOf(bytes).hash;
      send(Chunk{read->request, bytes, "",
                 checksum.empty() ? std::string(hash.begin(), hash.end()) : checksum},
           0);
    } else if (const auto* delivery = std::get_if<Delivery>(&frame.body)) {
      if (const auto* wanted = std::get_if<Wanted>(&delivery->message.body)) found = *wanted;
    } else {
      send(Acknowledge{}, ++frames_);
    }
    return found.has_value();
  });
  return *found;
}

Forward MockPeer::takeJob() {
  const std::vector<HostClass> hosts{{.hosts = 1, .slots = 1, .freeSlots = 1}};
  send(Summary{.hosts = hosts,
               .queues = {{"normal", hosts}},
               .abilities = runnerAbilities(),
               .revision = revision},
       ++frames_);
  return awaitMessage<Forward>("");
}

void MockPeer::serveOutput(const std::string& bytes, const std::string& checksum) {
  awaitMessage<Release>(bytes, checksum);
}

void MockPeer::send(FrameBody body, std::uint64_t count) {
  if (auto* hello = std::get_if<Hello>(&body)) {
    hello->newestVersion = newestVersion;
    hello->release = "0.2.0";
  }
  sendBytes(encode(Frame{.version = version,
                         .senderSession = kSession,
                         .receiverSession = theirSession_,
                         .count = count,
                         .body = std::move(body),
                         .sent = wallNow() + clockAhead}));
}

void MockPeer::sendBytes(std::string_view bytes) {
  if (!socket_.send(zmq::buffer(bytes))) throw std::runtime_error("the gateway reads nothing");
}

Frame MockPeer::receive() {
  zmq::message_t message;
  if (!socket_.recv(message)) throw std::runtime_error("the gateway said nothing");
  return decode<Frame>(message.to_string_view());
}

}  // namespace ferry::test
