// How a command on another host asks its gateway. For each request:
//
//   command: a MUNGE credential, whose payload is a CredentialPayload
//   gateway: a RelayStatus; unless that is `Go`, nothing follows
//   command: the request, in pieces
//   gateway: the reply, in pieces
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/config/config.h"

namespace ferry::guest {

// Every command dials with this key pair. It is public and proves nothing: it only tells commands
// from peers. Traffic is still private, because CURVE encrypts with keys made for each connection.
// The pair is Alice's from the test vectors of RFC 7748.
inline constexpr CurveKey kSecretKey{
    0x77, 0x07, 0x6d, 0x0a, 0x73, 0x18, 0xa5, 0x7d, 0x3c, 0x16, 0xc1, 0x72, 0x51, 0xb2, 0x66, 0x45,
    0xdf, 0x4c, 0x2f, 0x87, 0xeb, 0xc0, 0x99, 0x2a, 0xb1, 0x77, 0xfb, 0xa5, 0x1d, 0xb9, 0x2c, 0x2a};
inline constexpr CurveKey kPublicKey{
    0x85, 0x20, 0xf0, 0x09, 0x89, 0x30, 0xa7, 0x54, 0x74, 0x8b, 0x7d, 0xdc, 0xb4, 0x3e, 0xf7, 0x5a,
    0x0d, 0xbf, 0x3a, 0x0d, 0x26, 0x38, 0x1a, 0xf4, 0xeb, 0xa4, 0xa9, 0x8e, 0xaa, 0x9b, 0x4e, 0x6a};

// What a credential vouches for: one request, to one gateway.
struct CredentialPayload {
  CurveKey gateway{};
  ContentRef request;
};

std::string toPayload(const CredentialPayload& fields);
// Returns nothing if the payload is not one that toPayload() makes.
std::optional<CredentialPayload> parsePayload(std::string_view payload);

void sendInPieces(std::string_view message, const std::function<void(std::string_view)>& send);
// Adds a piece to `message`, and returns whether it was the last.
bool addPiece(std::string& message, std::string_view piece);

}  // namespace ferry::guest
