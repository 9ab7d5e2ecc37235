// Each key of a section is defined once, as a row of that section's table. Reading the key,
// `bparams`, `bconf` and docs/reference/configuration.md all follow from the row.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/parse/fields.h"

namespace ferry::conf {

// A guard says how strictly a key is checked. It depends on what a site would lose if the key's
// line were dropped.
enum class Guard : std::uint8_t {
  None,  // If the key is repeated, the last value wins.
  Once,  // A repeat is an error, since it would silently undo a route or a limit.
  Rule,  // A repeat, a likely misspelling and a line that is out of place are all errors.
};

// Says what `bconf` may do to a key of a queue. A key that runs a program, or reaches a back end's
// command line, must be Fixed.
enum class LiveEdit : std::uint8_t { Fixed, Value, Members };

// As KeyInfo::byDefault, it makes a section without the key an error.
inline constexpr std::string_view kRequired = "required";

struct KeyTraits {
  Guard guard = Guard::None;
  LiveEdit live = LiveEdit::Fixed;
  // If set, `bparams` lists the key with this value, in a form that the file would take.
  std::string (*inForce)(const Config&) = nullptr;
  std::string_view manual;  // The manual adds this to the meaning of a key that `bparams` lists.
};

struct KeyInfo {
  std::string_view name;
  std::string_view
      byDefault;  // The default in words. The value itself is the member's initialiser.
  // It is Markdown, or plain text if `bparams -l` shows it. A key with no meaning is left out of
  // the manual.
  std::string_view meaning;
  KeyTraits traits;
};

// Holds one `KEY = value` line, and what its reader may change. `Section` is the struct that the
// section fills in.
template <class Section>
struct KeyLine {
  const Entry& entry;
  const std::string& value;
  Section& section;
  Config& config;
  Report& report;

  void warn(const std::string& message) const { report.warn(entry.place, message); }

  // Makes a bad value in `read` a warning; see warnIfBad().
  std::string tolerate(std::string_view outcome, const std::function<void()>& read) const {
    return warnIfBad(entry, outcome, report, read);
  }
};

template <class Section>
struct Key {
  KeyInfo info;
  // It is called only if the key has a value. A BadValue or a syntax::Error from it becomes an
  // error at that line.
  void (*read)(const KeyLine<Section>&);
};

// Reads the keys in the order of their table, so a reader may rely on the rows above it.
template <class Table, class Section>
void readTable(const Table& table, Fields& fields, Section& section, Config& config,
               Report& report) {
  for (const Key<Section>& key : table) {
    if (key.info.byDefault == kRequired) fields.require(key.info.name);
    fields.read(key.info.name, [&](const Entry& entry) {
      key.read({entry, entry.value, section, config, report});
    });
  }
}

// Appends the description of each key of the table to `keys`.
template <class Table>
std::vector<KeyInfo> infoOf(const Table& table, std::vector<KeyInfo> keys = {}) {
  for (const auto& key : table) keys.push_back(key.info);
  return keys;
}

// These describe the keys of each section that has a table, in the order of its tables.
std::vector<KeyInfo> gatewayKeys();
std::vector<KeyInfo> peerKeys();
std::vector<KeyInfo> lsfConfKeys();  // The gateway reads these from lsf.conf.
std::vector<KeyInfo> commandKeys();  // The commands read these from lsf.conf.
std::vector<KeyInfo> queueKeys();
std::vector<KeyInfo> parameterKeys();

}  // namespace ferry::conf
