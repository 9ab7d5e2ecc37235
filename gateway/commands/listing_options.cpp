#include "gateway/commands/listing_options.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "gateway/commands/session.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

// One unknown field in a site's format must not take the command away from all of its users.
CustomOutput outputOfSetting(const std::string& setting, const std::string& format) try {
  return {.format = syntax::parseOutputFormat(format),
          .onUnknownField = [setting](const syntax::Mistyped& unknown) {
            if (::isatty(STDERR_FILENO) == 0) return;
            printError(fmt::format("{}: {}.", setting, unknown.what()));
            offerSuggestion(unknown);
          }};
} catch (const syntax::Error& error) {
  throw syntax::Error(fmt::format("{}: {}", setting, error.what()));
}

}  // namespace

TableStyle tableStyleOf(const syntax::Arguments& arguments) {
  return {.wide = arguments.has("w"), .header = !arguments.has("noheader")};
}

std::optional<CustomOutput> customOutputOf(const syntax::Arguments& arguments,
                                           const ClientConfig& config, const FormatSource& source) {
  const auto isGiven = [&](std::string_view option) { return arguments.has(option); };
  const auto* layout = std::ranges::find_if(source.layouts, isGiven);
  const bool hasLayout = layout != source.layouts.end();
  std::optional<CustomOutput> output;
  if (arguments.has("o")) {
    if (hasLayout) throw syntax::Error(fmt::format("-o cannot be used with -{}", *layout));
    output.emplace().format = syntax::parseOutputFormat(arguments.value("o"));
  } else if (!hasLayout && !arguments.has("w") && std::ranges::none_of(source.tables, isGiven)) {
    const std::string format = config.setting(source.setting);
    if (!syntax::trim(format).empty()) output = outputOfSetting(source.setting, format);
  }
  if (!output && arguments.has("json")) throw syntax::Error("-json must be used with -o");
  if (output) {
    output->style = tableStyleOf(arguments);
    output->json = arguments.has("json");
  }
  return output;
}

}  // namespace ferry
