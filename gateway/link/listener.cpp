#include "gateway/link/listener.h"

#include <fmt/core.h>

#include "gateway/link/addresses.h"

namespace ferry::link {
namespace {

// The parts of a ZAP request (ZeroMQ RFC 27) for CURVE.
constexpr std::size_t kZapId = 1;
constexpr std::size_t kZapAddress = 3;
constexpr std::size_t kZapMechanism = 5;
constexpr std::size_t kZapKey = 6;
constexpr std::size_t kZapParts = 7;

// ZMQ_ZAP_ENFORCE_DOMAIN, which libzmq has though its header hides it: without it, a missing ZAP
// handler would admit every key.
constexpr zmq::sockopt::integral_option<93, int, true> kEnforceZap;

constexpr int kEvents =
    ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;

}  // namespace

std::string toHex(std::string_view key) {
  std::string hex;
  for (const char byte : key) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

Listener::Listener(const Local& local, const std::string& address, Handlers handlers)
    : handlers_(std::move(handlers)),
      gate_(local, zmq::socket_type::rep, kZapParts, [this](auto parts) { authenticate(parts); }),
      router_(local, zmq::socket_type::router, 2, [this](auto parts) { receive(parts); }),
      monitor_(local, router_, kEvents, [this](int event, int value) { onEvent(event, value); }) {
  const auto cannotListen = [&](std::string_view why) {
    return std::runtime_error(fmt::format("cannot listen on {}: {}", address, why));
  };
  const Resolved resolved = resolve(address);
  if (resolved.endpoints.empty()) throw cannotListen(resolved.problem);
  const Endpoint& endpoint = resolved.endpoints.front();

  gate_.bind("inproc://zeromq.zap.01");
  zmq::socket_t& raw = router_.raw();
  setPeerOptions(raw);
  raw.set(zmq::sockopt::ipv6, endpoint.ipv6);
  raw.set(zmq::sockopt::router_mandatory, true);
  raw.set(zmq::sockopt::curve_server, true);
  raw.set(zmq::sockopt::curve_secretkey, bytesOf(local.secretKey));
  raw.set(zmq::sockopt::zap_domain, "ferry");
  raw.set(kEnforceZap, true);
  try {
    router_.bind(endpoint.text);
  } catch (const zmq::error_t& error) {
    throw cannotListen(error.what());
  }
}

bool Listener::isOpen(const Route& route) {
  // This also settles the end of an earlier connection that had the same descriptor.
  monitor_.catchUp();
  return openFds_.contains(route.fd);
}

void Listener::authenticate(Socket::Parts request) {
  const bool curve =
      request.size() == kZapParts && request[kZapMechanism].to_string_view() == "CURVE";
  const std::string key = curve ? toHex(request[kZapKey].to_string_view()) : "";
  const bool admitted = curve && handlers_.admits(key);
  if (!admitted) {
    handlers_.refused(fmt::format("{} dialled with the key {}, which no Peer section has",
                                  request[kZapAddress].to_string_view(), key));
  }
  // The fifth part becomes the User-Id of every frame on the connection.
  gate_.send({"1.0", request[kZapId].to_string_view(), admitted ? "200" : "400", "", key, ""});
}

void Listener::receive(Socket::Parts parts) const {
  // Only the payload is sure to carry the connection's properties.
  zmq::message_t& frame = parts.back();
  const char* const key = zmq_msg_gets(frame.handle(), "User-Id");
  if (key == nullptr) return;
  const Route route{parts.front().to_string(), zmq_msg_get(frame.handle(), ZMQ_SRCFD)};
  handlers_.received(key, route, frame.to_string_view());
}

void Listener::onEvent(int event, int value) {
  if (event == ZMQ_EVENT_ACCEPTED) {
    openFds_.insert(value);
  } else if (event == ZMQ_EVENT_DISCONNECTED) {
    openFds_.erase(value);
    handlers_.closed(value);
  } else if (value == ZMQ_PROTOCOL_ERROR_ZMTP_CRYPTOGRAPHIC) {
    handlers_.refused("someone dialled with a wrong KEY for this cluster");
  } else {
    handlers_.refused("someone dialled who does not speak Ferry's protocol");
  }
}

}  // namespace ferry::link
