// A gateway's CURVE key pair, kept as two files of 64 hex digits.
#pragma once

#include <string>
#include <string_view>

#include "gateway/config/parse/report.h"

namespace ferry::conf {

inline constexpr const char* kPublicKeyFile = "ferry.pub";
inline constexpr const char* kSecretKeyFile = "ferry.key";

struct KeyPair {
  CurveKey publicKey{};
  CurveKey secretKey{};
};

KeyPair makeKeyPair();

// Throws BadValue, which does not repeat the text, since that may be a secret.
CurveKey parseKey(std::string_view text);

// Reads the key files in `config.envDir` into `config`.
void readKeys(KeyUse use, Config& config, Report& report);

}  // namespace ferry::conf
