#include "cluster_adapter/cache/appended_lines.h"

#include <algorithm>
#include <cctype>

#include <ranges>
#include "cluster_adapter/cache/tree_writing.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"

namespace ferry {
namespace {

bool isNamedAfter(std::string_view mark, std::string_view name, std::string_view command) {
  constexpr std::string_view kAroundAName = " \t\r\n;&|)'\"";
  for (std::size_t at = command.find(mark); at != std::string_view::npos;
       at = command.find(mark, at + 1)) {
    std::string_view rest = command.substr(at + mark.size());
    rest.remove_prefix(std::min(rest.find_first_not_of(kAroundAName), rest.size()));
    if (leafOfPath(rest.substr(0, rest.find_first_of(kAroundAName))) == name) return true;
  }
  return false;
}

}  // namespace

bool beginsAsBefore(const Fd& file, const FormerEntry& former, const Heartbeat& heartbeat) {
  if (former.kind != EntryKind::File) return former.kind == EntryKind::Absent;
  return sizeOf(file) >= former.bytes &&
         contentHashOf(splitFile(file, former.bytes, [&](const Block&, std::string_view) {
           heartbeat();
         })) == former.content;
}

bool onlyAddsLines(const Fd& jobs, const FormerEntry& former, const Heartbeat& heartbeat) {
  const std::uint64_t size = sizeOf(jobs);
  const auto endsLine = [&](std::uint64_t end) {
    return end == 0 || readAt(jobs, end - 1, 1) == "\n";
  };
  if (size <= former.bytes || !endsLine(former.bytes) || !endsLine(size)) return false;
  for (std::uint64_t offset = former.bytes; offset < size; offset += bounds::kChunkBytes) {
    heartbeat();
    if (readAt(jobs, offset, bounds::kChunkBytes).find('\0') != std::string::npos) return false;
  }
  return beginsAsBefore(jobs, former, heartbeat);
}

Writing guessWriting(std::string_view path, std::string_view command) {
  std::string name = leafOfPath(path);
  if (isNamedAfter(">>", name, command) || isNamedAfter("tee -a ", name, command))
    return Writing::Appends;
  if (isNamedAfter(">", name, command) || isNamedAfter("tee ", name, command))
    return Writing::Overwrites;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name.ends_with(".log") || isOneOf(name, {"log", "log.txt", "logfile"}) ? Writing::Appends
                                                                                : Writing::Unknown;
}

std::string withItsScripts(std::string_view command, const std::string& workDir) {
  constexpr std::size_t kFirstWords = 4;
  constexpr std::size_t kMostScriptBytes = 64 * bounds::kKiB;
  std::string text(command);
  const std::vector<std::string_view> words = partsOf(command, " \t\n;'\"");
  for (const std::string_view word : words | std::views::take(kFirstWords)) {
    try {
      if (const Fd file =
              openRegular(word.starts_with('/') ? std::string(word) : pathIn(workDir, word)))
        text += '\n' + readAt(file, 0, kMostScriptBytes);
    } catch (const std::system_error&) {
      // Most words name no script.
    }
  }
  return text;
}

}  // namespace ferry
