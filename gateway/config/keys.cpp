#include "gateway/config/keys.h"

#include <fmt/core.h>
#include <sodium.h>
#include <sys/stat.h>

#include "gateway/config/files.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/parse/values.h"
#include "platform/fd.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

constexpr std::size_t kHexDigits = 2 * std::tuple_size_v<CurveKey>;

CurveKey readKeyFile(const std::string& path) {
  return parseKey(trim(readRegularFile(path, bounds::kKiB)));
}

void checkSecret(const std::string& path, const Config& config) {
  struct stat status{};
  checked(::stat(path.c_str(), &status), "stat");
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw BadValue(fmt::format("its mode {:04o} lets other users at it; run chmod 600 on it",
                               status.st_mode & ACCESSPERMS));
  }
  CurveKey derived{};
  if (crypto_scalarmult_base(derived.data(), config.secretKey.data()) != 0 ||
      derived != config.publicKey) {
    throw BadValue(
        fmt::format("it does not match {}; restore the two from the same copy", kPublicKeyFile));
  }
}

}  // namespace

KeyPair makeKeyPair() {
  KeyPair pair;
  if (sodium_init() < 0 || crypto_box_keypair(pair.publicKey.data(), pair.secretKey.data()) != 0) {
    throw std::runtime_error("libsodium cannot make a key pair");
  }
  return pair;
}

CurveKey parseKey(std::string_view text) {
  CurveKey key{};
  if (text.size() != kHexDigits || sodium_hex2bin(key.data(), key.size(), text.data(), text.size(),
                                                  nullptr, nullptr, nullptr) != 0) {
    throw BadValue(fmt::format("a key is {} hex digits, and these {} characters are not",
                               kHexDigits, text.size()));
  }
  return key;
}

void readKeys(KeyUse use, Config& config, Report& report) {
  std::string path = config.envDir + "/" + kPublicKeyFile;
  try {
    config.publicKey = readKeyFile(path);
    if (use == KeyUse::PublicOnly) return;
    path = config.envDir + "/" + kSecretKeyFile;
    config.secretKey = readKeyFile(path);
    checkSecret(path, config);
  } catch (const std::runtime_error& error) {
    report.error(report.nextPlace(path), fmt::format("cannot use the key: {}", error.what()));
  }
}

}  // namespace ferry::conf
