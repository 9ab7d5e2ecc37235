#include "gateway/config/readers/backend_options.h"

#include "gateway/config/parse/text.h"

namespace ferry::conf {
namespace {

using syntax::kNowhere;

std::string takeQuotedWord(std::string_view& text) {
  std::string word;
  while (!text.empty() && kBlanks.find(text.front()) == kNowhere) {
    const char first = text.front();
    const std::size_t close = first == '\'' || first == '"' ? text.find(first, 1) : kNowhere;
    word += close == kNowhere ? text.substr(0, 1) : text.substr(1, close - 1);
    text.remove_prefix(close == kNowhere ? 1 : close + 1);
  }
  return word;
}

}  // namespace

std::vector<std::string> splitQuotedWords(std::string_view text) {
  std::vector<std::string> found;
  for (text = trim(text); !text.empty(); text = trim(text)) found.push_back(takeQuotedWord(text));
  return found;
}

std::string findUnsafeWord(std::span<const std::string> words, const BackendTraits& backend) {
  bool isValue = false;
  for (const std::string& word : words) {
    const std::size_t at = std::min(word.find("%P"), word.find("%G"));
    const std::string_view head = std::string_view(word).substr(0, at);
    const bool namesOption = head.empty() || (head.starts_with('-') && head.find('=') == kNowhere);
    // `-A%P` counts too: with nothing for %P, the option would take the next word.
    if (at != kNowhere && namesOption && !isValue) return word;
    isValue = !isValue && isOneOf(word, backend.optionsWithValues);
  }
  return "";
}

}  // namespace ferry::conf
