// Live changes to the configuration, as they are asked for and stored.
#pragma once

#include <string>
#include <vector>

#include "schema/types.h"

namespace ferry {

// `bconf`, in its own words. Answered by Reconfigured. For administrators.
struct EditConfig {
  Token token{};
  std::string action;  // `update`.
  std::string kind;    // `limit`.
  std::string name;
  std::string values;  // `KEY=value;KEY=value`.
  std::string comment;
};

enum class Fate : std::uint8_t {
  InForce,
  Replaced,    // By a later live change.
  Superseded,  // By a later edit of the file.
};

struct KeyEdit {
  std::string key;    // `+` creates the whole record, and `-` deletes it.
  std::string value;  // Empty: the key is taken out.
  std::string basis;  // What the files said of it then.
  Fate fate = Fate::InForce;
};

// One accepted `bconf`.
struct ConfigEdit {
  std::uint64_t number = 0;
  WallTime time;
  std::string user;
  EditConfig request;
  std::vector<KeyEdit> keys;
};

}  // namespace ferry
