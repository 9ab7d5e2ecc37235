// Whether two hosts see the same folder under one path.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ferry {

// What tells a folder from others, in one line. Empty if there is no such folder, and nothing if it
// cannot be looked at.
std::optional<std::string> markOf(const std::string& folder);

// False only if the two are certainly different.
bool mayBeSameFolder(std::string_view mark, std::string_view other);

// A command on another host sends this in place of a Request. It is answered by ConditionSettled,
// which holds unless the gateway's host certainly does not share the folder.
struct FolderQuestion {
  std::string mark;
  std::string folder;

  auto operator<=>(const FolderQuestion&) const = default;
};

std::string toFrame(const FolderQuestion& question);
std::optional<FolderQuestion> parseFolderQuestion(std::string_view frame);

}  // namespace ferry
