#include "cluster_adapter/cache/appended_lines.h"

#include <algorithm>
#include <cctype>

#include "cluster_adapter/cache/tree_writing.h"
#include "cluster_adapter/text.h"

namespace ferry {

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

bool isKnownAsLog(std::string_view path, std::string_view command) {
  std::string lower(path);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  for (const std::string_view word : partsOf(lower, "/._- ")) {
    if (isOneOf(word, {"log", "logs", "logfile"})) return true;
  }
  for (const std::string_view append : {">>", "tee -a "}) {
    for (std::size_t at = command.find(append); at != std::string_view::npos;
         at = command.find(append, at + 1)) {
      const std::vector<std::string_view> words =
          partsOf(command.substr(at + append.size()), " \t\n;&|)'\"");
      if (!words.empty() && leafOfPath(words.front()) == leafOfPath(path)) return true;
    }
  }
  return false;
}

}  // namespace ferry
