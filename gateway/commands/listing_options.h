// Reads the options that all listing commands share: -o, -json, -noheader and -w.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/config/loader.h"
#include "gateway/reports/field_listing.h"
#include "gateway/syntax/options.h"

namespace ferry {

TableStyle tableStyleOf(const syntax::Arguments& arguments);

// Where a command's default format is set, and which of its options do not use it.
struct FormatSource {
  std::string setting;                              // Such as LSB_BQUEUES_FORMAT.
  std::initializer_list<std::string_view> layouts;  // These cannot be used with -o.
  std::initializer_list<std::string_view> tables;   // These can, and it then replaces their table.
};

// Returns the format of -o, or else that of the setting. Returns nothing if the command is to print
// one of its own layouts. Throws syntax::Error.
std::optional<CustomOutput> customOutputOf(const syntax::Arguments& arguments,
                                           const ClientConfig& config, const FormatSource& source);

}  // namespace ferry
