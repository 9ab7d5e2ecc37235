#include "gateway/config/parse/lines.h"

#include <fmt/core.h>

#include <optional>
#include <stdexcept>

#include "gateway/config/files.h"
#include "gateway/config/parse/rule_keys.h"
#include "gateway/config/parse/text.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
// Files that each include the next many times would otherwise multiply without end.
constexpr std::size_t kMaxIncludes = 10'000;
// Lines have a bound of their own, since each costs far more memory than its bytes.
constexpr std::size_t kMaxLines = 1'000'000;
constexpr std::size_t kMaxBranches = 1000;

// Takes the next line off `rest`. It may end in LF, CR or CRLF.
std::string takeLine(std::string_view& rest) {
  std::size_t end = 0;
  while (end < rest.size() && rest[end] != '\n' && rest[end] != '\r') ++end;
  std::string_view line = syntax::withoutByteOrderMark(rest.substr(0, end));
  rest.remove_prefix(std::min(rest.size(), end + (rest.substr(end, 2) == "\r\n" ? 2 : 1)));
  // Text that was pasted from a manual may have no-break spaces, which look like blanks.
  std::string text;
  for (std::size_t at = 0; (at = line.find(kNoBreakSpace)) != std::string_view::npos;) {
    text.append(line.substr(0, at)) += ' ';
    line.remove_prefix(at + kNoBreakSpace.size());
  }
  return std::string(trim(text.append(line)));
}

// A `#` between double quotes is data. A quote that nothing closes is only a character.
std::string_view withoutComment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '#') return trim(line.substr(0, at));
    if (line[at] != '"') continue;
    if (const std::size_t close = line.find('"', at + 1); close != std::string_view::npos)
      at = close;
  }
  return line;
}

struct Directive {
  std::string_view word;
  std::string_view argument;
};

// Splits `#word argument`. The line may still turn out to be a comment.
Directive directiveOf(std::string_view line) {
  if (!line.starts_with('#')) return {};
  std::size_t end = 1;
  while (end < line.size() && (isLetterOrDigit(line[end]) || line[end] == '_')) ++end;
  return {line.substr(1, end - 1), withoutComment(trim(line.substr(end)))};
}

// `#If you change this` is a comment, but `#IF time(...)` is not.
bool isConditional(const Directive& directive) {
  const auto& [word, argument] = directive;
  if (sameWord(word, "else")) return argument.empty();
  if (!sameWord(word, "if") && !sameWord(word, "elif")) return false;
  const bool capitalised = word == "If";
  return !capitalised || upperCase(argument).find("TIME(") != std::string::npos;
}

bool isMisspeltElif(const Directive& directive) {
  const std::string word = upperCase(directive.word);
  return (word == "ELSE" || word == "ELSEIF" || word == "ELSIF") &&
         upperCase(directive.argument).find("TIME(") != std::string::npos;
}

// `#include the night queue later` is a comment, but `#include site.queues` is not.
bool isInclude(const Directive& directive) {
  const auto& [word, argument] = directive;
  if (!sameWord(word, "INCLUDE")) return false;
  return word == "INCLUDE" || argument.starts_with('"') ||
         (argument == firstWord(argument) &&
          argument.find_first_of("./") != std::string_view::npos);
}

class LineReader {
 public:
  LineReader(Report& report, Conditions conditions) : report_(report), conditions_(conditions) {}

  std::vector<Line> read(const std::string& path) && {
    readFile(path, report_.nextPlace(path));
    if (abandoned_) lines_.clear();
    return std::move(lines_);
  }

  std::set<std::string> listFiles(const std::string& path) && {
    readFile(path, report_.nextPlace(path));
    return std::move(files_);
  }

 private:
  // A block runs from an #if to its #endif.
  struct Block {
    Place place;
    Week left;  // These are the minutes in which no branch so far holds.
    std::shared_ptr<const Week> present;
    bool hasElse = false;
  };

  void abandon(const Place& place, const std::string& why) {
    report_.error(place, why);
    abandoned_ = true;
  }

  // `from` is the place of the #INCLUDE line, or of the file itself if nothing includes it.
  std::string bytesOf(const std::string& path, const Place& from) {
    const std::string what = open_.empty() ? "the file" : path;
    std::string bytes;
    try {
      bytes = readRegularFile(path, bytesLeft_);
    } catch (const std::runtime_error& error) {
      report_.error(from, fmt::format("cannot read {}: {}", what, error.what()));
    }
    if (bytes.size() > bytesLeft_) {
      abandon(from, fmt::format("the file, with what it includes, is past the bound of {} MiB",
                                bounds::kConfigFileBytes / bounds::kMiB));
    } else if (bytes.find('\0') != std::string::npos) {
      abandon(from, fmt::format("{} holds NUL bytes, as UTF-16 does; save it as UTF-8", what));
    } else {
      bytesLeft_ -= bytes.size();
    }
    return bytes;
  }

  void readFile(const std::string& path, const Place& from) {
    const std::string bytes = bytesOf(path, from);
    open_.push_back(path);
    files_.insert(path);
    const std::size_t outer = blocks_.size();
    std::string_view rest = bytes;
    for (std::size_t number = 1; !rest.empty() && !abandoned_; ++number) {
      const std::string line = takeLine(rest);
      const auto here = [&] { return report_.nextPlace(fmt::format("{}:{}", path, number)); };
      const Directive directive = directiveOf(line);
      const std::string_view text = withoutComment(line);
      if (!blocks_.empty() && isMisspeltElif(directive)) {
        report_.error(here(), "write #elif for a further branch");
      } else if (isConditional(directive)) {
        branch(directive, here(), outer);
      } else if (sameWord(directive.word, "endif") && blocks_.size() > outer) {
        endLine();
        blocks_.pop_back();
      } else if (isInclude(directive)) {
        include(directive.argument, here());
      } else if (!text.empty()) {
        add(text, here());
      } else if (!line.ends_with('\\')) {
        // A line commented out of the middle of a continued list does not end the list.
        endLine();
      }
    }
    endLine();
    for (; blocks_.size() > outer; blocks_.pop_back())
      report_.error(blocks_.back().place, "this #if has no #endif");
    open_.pop_back();
  }

  // `outer` is the number of blocks that were already open when the file began.
  void branch(const Directive& directive, const Place& place, std::size_t outer) try {
    endLine();
    if (conditions_ == Conditions::Refused) throw syntax::Error("it works only in the lsb.* files");
    if (++branches_ > kMaxBranches)
      return abandon(place, fmt::format("the file is past the bound of {} branches", kMaxBranches));
    if (sameWord(directive.word, "if")) {
      const Week whole = blocks_.empty() ? ~Week() : *blocks_.back().present;
      blocks_.push_back({place, whole, std::make_shared<const Week>(whole)});
    }
    if (blocks_.size() == outer) throw syntax::Error("there is no #if before it");
    Block& block = blocks_.back();
    if (block.hasElse) throw syntax::Error("it follows an #else");
    block.hasElse = sameWord(directive.word, "else");
    block.present = std::make_shared<const Week>(
        block.hasElse ? block.left : block.left & parseCondition(directive.argument));
    block.left &= ~*block.present;
  } catch (const syntax::Error& error) {
    report_.error(place, fmt::format("#{}: {}; put a blank after # if this is a comment",
                                     directive.word, error.what()));
  }

  void include(std::string_view argument, const Place& place) {
    endLine();
    const std::string name(unwrap(argument, '"', '"'));
    if (name.empty() || name.starts_with('"')) {
      report_.error(place, "#INCLUDE needs one path in double quotes");
      return;
    }
    const std::string path = absolutePath(name, parentOf(open_.back()));
    if (isOneOf(path, open_)) {
      abandon(place, fmt::format("#INCLUDE makes a loop: {} includes itself, which would pass the "
                                 "bound of {} levels",
                                 path, bounds::kIncludeDepth));
    } else if (open_.size() > bounds::kIncludeDepth) {
      abandon(place, fmt::format("#INCLUDE is past the bound of {} levels", bounds::kIncludeDepth));
    } else if (++includes_ > kMaxIncludes) {
      abandon(place, fmt::format("#INCLUDE is past the bound of {} files", kMaxIncludes));
    } else {
      readFile(path, place);
    }
  }

  void add(std::string_view text, const Place& place) {
    const bool continues = text.ends_with('\\');
    if (continues) text = trim(text.substr(0, text.size() - 1));
    if (!partial_) {
      partial_ = Line{std::string(text), place};
    } else {
      const std::size_t equals = text.find('=');
      const std::string_view key = trim(text.substr(0, equals));
      if (equals != std::string_view::npos && isRuleKey(key) && !partial_->text.empty()) {
        report_.error(place, fmt::format("the line above ends in a backslash, which would make {} "
                                         "part of its value",
                                         key));
      }
      (partial_->text += ' ') += text;
    }
    if (!continues) endLine();
  }

  void endLine() {
    if (!partial_) return;
    const std::string_view text = trim(partial_->text);
    if (lines_.size() == kMaxLines) {
      abandon(partial_->place, fmt::format("the file is past the bound of {} lines", kMaxLines));
    } else if (!text.empty()) {
      lines_.push_back(
          {std::string(text), partial_->place, blocks_.empty() ? nullptr : blocks_.back().present});
    }
    partial_.reset();
  }

  Report& report_;
  Conditions conditions_;
  std::vector<Block> blocks_;
  std::size_t branches_ = 0;
  std::vector<Line> lines_;
  std::optional<Line> partial_;
  std::vector<std::string> open_;  // These files are being read, outermost first.
  std::set<std::string> files_;
  std::size_t bytesLeft_ = bounds::kConfigFileBytes;
  std::size_t includes_ = 0;
  bool abandoned_ = false;
};

}  // namespace

std::vector<Line> readLines(const std::string& path, Report& report, Conditions conditions) {
  return LineReader(report, conditions).read(path);
}

std::set<std::string> filesBehind(const std::string& path) {
  Report unheeded;
  return LineReader(unheeded, Conditions::Allowed).listFiles(path);
}

}  // namespace ferry::conf
