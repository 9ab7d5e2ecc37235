// The relay sends this to a command before the command's request goes to a gateway on another host.
#pragma once

#include <string>
#include <string_view>

namespace ferry {

struct RelayStatus {
  enum class Kind : char {
    Go = 'G',
    Away = 'A',     // Asking again may help.
    Refused = 'R',  // Asking again will not help.
  };

  Kind kind = Kind::Refused;
  std::string problem;
};

inline std::string toFrame(const RelayStatus& status) {
  return static_cast<char>(status.kind) + status.problem;
}

inline RelayStatus parseRelayStatus(std::string_view frame) {
  using Kind = RelayStatus::Kind;
  for (const Kind kind : {Kind::Go, Kind::Away, Kind::Refused}) {
    if (frame.starts_with(static_cast<char>(kind))) return {kind, std::string(frame.substr(1))};
  }
  return {Kind::Refused, "The gateway's answer cannot be read"};
}

}  // namespace ferry
