#include "gateway/link/guest_protocol.h"

#include <algorithm>
#include <charconv>

#include "schema/bounds.h"

namespace ferry::guest {
namespace {

constexpr std::string_view kPurpose = "ferry-request 1 ";
constexpr char kMore = '+';
constexpr char kLast = '.';

template <class Bytes>
void take(std::string_view& text, Bytes& bytes) {
  std::ranges::copy(text.substr(0, bytes.size()), bytes.begin());
  text.remove_prefix(std::min(text.size(), bytes.size()));
}

}  // namespace

std::string toPayload(const CredentialPayload& fields) {
  std::string payload(kPurpose);
  payload.append(fields.gateway.begin(), fields.gateway.end());
  payload.append(fields.request.hash.begin(), fields.request.hash.end());
  return payload + std::to_string(fields.request.bytes);
}

std::optional<CredentialPayload> parsePayload(std::string_view payload) {
  if (!payload.starts_with(kPurpose)) return std::nullopt;
  std::string_view rest = payload.substr(kPurpose.size());
  CredentialPayload fields;
  take(rest, fields.gateway);
  take(rest, fields.request.hash);
  std::from_chars(rest.begin(), rest.end(), fields.request.bytes);
  return toPayload(fields) == payload ? std::optional(fields) : std::nullopt;
}

void sendInPieces(std::string_view message, const std::function<void(std::string_view)>& send) {
  do {
    const std::string_view part = message.substr(0, bounds::kChunkBytes);
    message.remove_prefix(part.size());
    send(std::string(1, message.empty() ? kLast : kMore).append(part));
  } while (!message.empty());
}

bool addPiece(std::string& message, std::string_view piece) {
  if (!piece.empty()) message += piece.substr(1);
  return !piece.starts_with(kMore);
}

}  // namespace ferry::guest
