#include "gateway/syntax/submit/script.h"

#include <fmt/core.h>

#include "gateway/syntax/submit/typography.h"
#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"
#include "platform/shell_quoted.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr std::string_view kDirective = "#BSUB";
// Words cost far more memory than their bytes. This is twice the longest variable that Linux takes.
constexpr std::size_t kDirectiveBytes = 256 * bounds::kKiB;

// Consumes one word, in which quotes group and nothing is expanded.
std::string takeQuotedWord(std::string_view& text) {
  std::string word;
  while (!text.empty() && kBlanks.find(text.front()) == kNowhere) {
    const char first = text.front();
    text.remove_prefix(1);
    if (first != '\'' && first != '"') {
      word += first;
    } else if (text.find(first) == kNowhere) {
      throw Error("A quote is not closed");
    } else {
      word += takeUntil(text, first);
    }
  }
  return word;
}

bool hasCommand(std::string_view script) {
  while (!script.empty()) {
    const std::string_view line = trim(takeUntil(script, '\n'));
    if (!line.empty() && !line.starts_with('#')) return true;
  }
  return false;
}

bool needsQuotes(std::string_view word) {
  // Unquoted, `print(1)` is a syntax error in any shell, but `$(date)` is meant to be expanded.
  const bool looksLikeCall =
      word.find('(') != kNowhere && word.ends_with(')') && word.find('$') == kNowhere;
  return word.empty() || word.find_first_of(" \t\r\n'\"") != kNowhere || looksLikeCall;
}

}  // namespace

std::string_view withoutByteOrderMark(std::string_view script) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return script.substr(script.starts_with(kMark) ? kMark.size() : 0);
}

std::vector<std::string> wordsOfLine(std::string_view text) {
  checkBound("The line", text.size(), kDirectiveBytes);
  if (text.find('\0') != kNowhere) throw Error("A NUL byte is not text");
  std::vector<std::string> words;
  for (text = trim(text); !text.empty() && !text.starts_with('#'); text = trim(text)) {
    words.push_back(takeQuotedWord(text));
  }
  return words;
}

bool hasDirectives(std::string_view script) {
  return withoutByteOrderMark(script).starts_with(kDirective) || script.find("\n#BSUB") != kNowhere;
}

bool isSavedForWindows(std::string_view script) {
  return withoutByteOrderMark(script).size() < script.size() ||
         takeUntil(script, '\n').ends_with('\r');
}

void forEachDirective(std::string_view script,
                      const std::function<void(std::span<const std::string>)>& visit) {
  script = withoutByteOrderMark(script);
  for (std::size_t number = 1; !script.empty(); ++number) {
    const std::string_view line = takeUntil(script, '\n');
    if (!line.starts_with(kDirective)) continue;
    try {
      const std::string_view options = line.substr(kDirective.size());
      checkBound("The line", options.size(), kDirectiveBytes);
      visit(wordsOfLine(withPlainTypography(options)));
    } catch (const Error& error) {
      const auto* mistyped = dynamic_cast<const Mistyped*>(&error);
      throw Mistyped(fmt::format("#BSUB on line {}: {}", number, error.what()),
                     mistyped == nullptr ? "" : mistyped->meant());
    }
  }
}

std::vector<PackLine> packLines(std::string_view pack) {
  checkBound("The pack", pack.size(), bounds::kScriptBytes);
  if (pack.find('\0') != kNowhere) throw Error("The pack is not text; save it as UTF-8");
  pack = withoutByteOrderMark(pack);
  std::vector<PackLine> lines;
  for (std::size_t number = 1; !pack.empty(); ++number) {
    const std::string_view line = trim(takeUntil(pack, '\n'));
    if (line.find('\r') != kNowhere) {
      throw Error("The pack's lines end in CR alone; save it with LF or CRLF line ends");
    }
    if (!line.empty() && !line.starts_with('#')) lines.push_back({number, line});
  }
  return lines;
}

std::string cleanScript(std::string_view script) {
  checkBound("The script", script.size(), bounds::kScriptBytes);
  if (script.starts_with("\xFF\xFE") || script.starts_with("\xFE\xFF")) {
    throw Error("The script is in UTF-16, which no shell reads; save it as UTF-8");
  }
  if (script.find('\0') < script.find('\n')) {
    throw Error("The script is a binary file; give a program as the command instead");
  }
  script = withoutByteOrderMark(script);
  if (trim(script).starts_with("#!")) script.remove_prefix(script.find('#'));
  if (script.find('\0') != kNowhere) return std::string(script);
  std::string clean;
  while (!script.empty()) {
    std::string_view line = takeUntil(script, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    clean.append(line).push_back('\n');
  }
  // The last newline, which csh needs, must not push a script past its bound.
  if (clean.size() > bounds::kScriptBytes) clean.pop_back();
  if (hasCommand(clean)) return clean;
  throw Error(trim(clean).find('\r') == kNowhere
                  ? "No command is specified"
                  : "The script's lines end in CR alone; save it with LF or CRLF line ends");
}

std::string summarizeScript(std::string_view script) {
  script = script.substr(0, script.find('\0'));
  std::string summary;
  while (!script.empty() && summary.size() < bounds::kTextBytes) {
    const std::string_view line = trim(takeUntil(script, '\n'));
    if (!line.empty()) summary.append(summary.empty() ? "" : ";").append(line);
  }
  return summary.substr(0, bounds::kTextBytes);
}

std::string joinCommand(std::span<const std::string> words) {
  if (words.empty()) return "";
  std::string text = words.front();
  for (const std::string& word : words.subspan(1)) {
    text.append(" ").append(needsQuotes(word) ? shellQuoted(word) : word);
  }
  return text;
}

}  // namespace ferry::syntax
