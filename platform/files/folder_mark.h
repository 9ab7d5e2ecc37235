// Tells whether two hosts see the same folder under one path.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ferry {

// Returns one line of text that distinguishes the folder from others. It is empty if there is no
// such folder, and nullopt if the folder cannot be examined.
std::optional<std::string> markOf(const std::string& folder);

// Returns false only if the two folders are certainly different.
bool mayBeSameFolder(std::string_view mark, std::string_view other);

// A command on another host sends this in place of a Request. The answer is a ConditionSettled,
// which is true unless the gateway's host certainly does not share the folder.
struct FolderQuestion {
  std::string mark;
  std::string folder;

  auto operator<=>(const FolderQuestion&) const = default;
};

std::string toFrame(const FolderQuestion& question);
std::optional<FolderQuestion> parseFolderQuestion(std::string_view frame);

}  // namespace ferry
