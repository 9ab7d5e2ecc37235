// What every command needs: its settings, a client for its gateway, and functions that print.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/client/client.h"
#include "gateway/config/loader.h"
#include "gateway/reports/display_settings.h"
#include "gateway/syntax/options.h"

namespace ferry {

// LSF's exit code for nearly every failure.
inline constexpr int kFailed = 255;

// Writes `text` to standard output, unchanged. It throws if it cannot, so that output that was cut
// short does not pass for whole.
void print(std::string_view text);
// Writes one line to standard error, with unprintable characters escaped.
void printError(std::string_view line);

// Prints "Did you mean ...?" if the error carries a suggestion and standard error is a terminal.
void offerSuggestion(const std::exception& error);
// Returns the queue whose name is closest to the unknown one in `refusal`. It is empty for any
// other refusal, and when standard error is not a terminal.
std::string queueMeant(Client& client, const RequestFailed& refusal);

// Replaces this process with the program of that name in this program's folder. Throws
// std::system_error.
[[noreturn]] void becomeProgram(const std::string& name, std::span<const std::string> arguments);

struct Session {
  // Throws std::runtime_error if there is no configuration. It contacts the gateway only if the
  // configuration does not name the cluster.
  Session();

  // Returns the jobs that the user's words name. An index list gives each of its elements. Throws
  // syntax::Error.
  [[nodiscard]] std::vector<JobRef> resolve(std::span<const std::string> words) const;

  // Returns the unit, in bytes, of a `mem` or `swp` value that a requirement gives with no unit.
  [[nodiscard]] std::uint64_t sizeUnit() const;
  [[nodiscard]] DisplaySettings display() const { return displaySettingsOf(config, sizeUnit()); }

  ClientConfig config;
  Client client;
};

// Returns a client that does not retry, for commands that must report a gateway that is down and
// not wait for it. Throws as Session's constructor does.
Client clientWithoutRetries(std::uint32_t protocolVersion = kClientProtocolVersion);

// Returns the filter that -u, -q, -J, -P and -g give. Throws syntax::Error for an empty value.
JobFilter filterFrom(const syntax::Arguments& arguments);

}  // namespace ferry
