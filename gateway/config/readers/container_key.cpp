#include "gateway/config/readers/container_key.h"

#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/config/parse/values.h"
#include "gateway/syntax/words.h"
#include "schema/logic/abilities.h"

namespace ferry::conf {
namespace {

constexpr const char* kContainerForm =
    "write it as apptainer[image(IMAGE) options(WORDS)], or the same with podman";

// Takes `keyword(value)` off the front of the text. The value may hold parentheses in pairs.
std::pair<std::string_view, std::string_view> takeClause(std::string_view& text) {
  const std::size_t open = text.find('(');
  std::size_t depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    if (text[at] == '(') ++depth;
    if (text[at] != ')' || --depth > 0) continue;
    const std::pair clause(syntax::trim(text.substr(0, open)),
                           syntax::trim(text.substr(open + 1, at - open - 1)));
    text = syntax::trim(text.substr(at + 1));
    return clause;
  }
  throw BadValue(kContainerForm);
}

}  // namespace

ContainerRuntime parseRuntime(std::string_view name) {
  for (const RuntimeNames& names : kRuntimes) {
    if (sameWord(name, names.program) || sameWord(name, names.formerProgram)) return names.runtime;
  }
  throw BadValue(fmt::format(
      "Ferry runs containers with apptainer, singularity or podman, and not with {}", shown(name)));
}

Container parseContainer(std::string_view text) {
  const std::size_t open = text.find('[');
  Container container{.runtime = parseRuntime(syntax::trim(text.substr(0, open)))};
  if (open == std::string_view::npos || !text.ends_with(']')) throw BadValue(kContainerForm);
  for (text = syntax::trim(text.substr(open + 1, text.size() - open - 2)); !text.empty();) {
    const auto [keyword, value] = takeClause(text);
    if (sameWord(keyword, "image")) {
      container.image = value;
    } else if (sameWord(keyword, "options") && !value.starts_with('@') &&
               value.find_first_of("$'\"") == std::string_view::npos) {
      container.options = syntax::splitWords(value);
    } else {
      throw BadValue(sameWord(keyword, "options")
                         ? "Ferry runs no script, and reads no variable or quote, in options()"
                         : fmt::format("Ferry does not support {}", shown(keyword)));
    }
  }
  const std::string& image = container.image;
  if (image.empty() || image.starts_with('-') || image.starts_with('.') || image.starts_with('~') ||
      (image.find('$') != std::string::npos && image != kChosenImage))
    throw BadValue(fmt::format(
        "image() takes an absolute path, a name that the runtime knows, or {}", kChosenImage));
  return container;
}

}  // namespace ferry::conf
