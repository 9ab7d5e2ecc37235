#include "cluster_adapter/spool/inbox.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "platform/text.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

// Past this many events `bsub` must wait, so that a job that reads no input cannot fill the spool.
constexpr std::size_t kCapacity = 16;

}  // namespace

void Inbox::open() const {
  const UmaskScope own(0);
  makeFolders(path_, S_IRWXU);
}

bool Inbox::post(const InputEvent& inputEvent) const {
  if (!isRealFolder(path_) || numbers().size() >= kCapacity) return false;
  const std::string draft = pathIn(path_, fmt::format("draft.{}", ::getpid()));
  writeFile(draft, encode(inputEvent), S_IRUSR | S_IWUSR);
  checked(std::rename(draft.c_str(), fileOf(inputEvent.number).c_str()), draft);
  return true;
}

std::optional<InputEvent> Inbox::take(std::uint64_t number) const {
  if (!isRealFolder(path_)) return std::nullopt;
  const std::vector<std::uint64_t> present = numbers();
  for (const std::uint64_t other : present) {
    if (other < number) ::unlink(fileOf(other).c_str());
  }
  if (std::ranges::count(present, number) == 0) return std::nullopt;
  const std::string bytes = readAt(openSpooled(fileOf(number)), 0, bounds::kChunkBytes);
  ::unlink(fileOf(number).c_str());
  try {
    return decode<InputEvent>(bytes);
  } catch (const DecodeError&) {
    return InputEvent{};
  }
}

// Listing a folder also makes NFS ask the server whether its entries have changed.
std::vector<std::uint64_t> Inbox::numbers() const {
  std::vector<std::uint64_t> found;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (const auto number = wholeNumber(entry.path().filename().native())) found.push_back(*number);
  }
  return found;
}

std::string Inbox::fileOf(std::uint64_t number) const {
  return pathIn(path_, std::to_string(number));
}

}  // namespace ferry
