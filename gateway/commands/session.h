// What every command starts from: its settings, its gateway and its two streams.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/commands/client.h"
#include "gateway/config/loader.h"
#include "gateway/syntax/options.h"

namespace ferry {

// LSF's exit code for nearly every failure.
inline constexpr int kFailed = 255;

// To standard output, as it is.
void print(std::string_view text);
// To standard error, as one printable line.
void complain(std::string_view line);

// On a terminal, says what was probably meant, if the error knows.
void offerSuggestion(const std::exception& error);
// On a terminal, the queue that was probably meant if the refusal is of an unknown one. Else empty.
std::string queueMeant(Client& client, const RequestFailed& refusal);

// Becomes the program of that name in this program's folder. Throws std::system_error.
[[noreturn]] void becomeProgram(const std::string& name, std::span<const std::string> arguments);

struct Session {
  // Throws std::runtime_error if there is no configuration. Connects only if that does not name
  // the cluster.
  Session();

  // The jobs that the user's words name here; an index list gives each of its elements. Throws
  // syntax::Error.
  [[nodiscard]] std::vector<JobRef> resolve(std::span<const std::string> words) const;

  // The bytes in a bare `mem` or `swp` of a requirement.
  [[nodiscard]] std::uint64_t sizeUnit() const;

  ClientConfig config;
  Client client;
};

// For commands that must say that the gateway is away, and not wait for it. Throws as Session does.
Client impatientClient();

// What -u, -q, -J, -P and -g select.
JobFilter filterFrom(const syntax::Arguments& arguments);

}  // namespace ferry
