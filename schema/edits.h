// Live changes to the configuration, as they are asked for and stored.
#pragma once

#include <string>
#include <vector>

#include "schema/types.h"

namespace ferry {

// One `bconf` command, as it was typed. Answered by Reconfigured. For administrators.
struct EditConfig {
  Token token{};
  std::string action;  // Such as `update`.
  std::string kind;    // Such as `limit`.
  std::string name;
  std::string values;  // `KEY=value;KEY=value`.
  std::string comment;
};

// Whether a live change still applies.
enum class EditStatus : std::uint8_t {
  InForce,
  Replaced,    // By a later live change.
  Superseded,  // By a later edit of the file.
};

struct KeyEdit {
  std::string key;    // `+` creates the whole record, and `-` deletes it.
  std::string value;  // Empty: the key is taken out.
  // What the files said of the key when the change was made. Once they say something else, the
  // change is Superseded.
  std::string basis;
  EditStatus fate = EditStatus::InForce;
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
