// Chooses the next piece of work on a user's files, while some of that work hangs.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "platform/time.h"

namespace ferry {

// Work that shows no progress for this long may be on a mount that hangs.
inline constexpr Millis kHangsAfter{250};

// Work that hangs must not keep other work waiting, nor take processes without bound. Nothing can
// ask a path which mount it is on without hanging too, so paths are compared as text. The more
// folders a path shares with one that hangs, the later its turn, and the fewer may hang when it
// starts. So there is always room for work elsewhere.
class HangingPaths {
 public:
  // `atOnce` pieces of work may start before any of them is seen to hang.
  explicit HangingPaths(std::size_t atOnce) : atOnce_(atOnce) {}

  void add(std::string_view path);
  // Whether the path is in the deepest folder that holds all those that hang.
  [[nodiscard]] bool isAmong(std::string_view path) const;

  // Returns the element whose path should be worked on next, or the end if all must wait. With
  // nothing hanging, that is the first.
  template <class Waiting, class PathOf>
  auto choose(Waiting& waiting, const PathOf& pathOf) const {
    auto best = waiting.end();
    std::size_t least = 0;
    for (auto one = waiting.begin(); one != waiting.end(); ++one) {
      const std::size_t shared = sharedFolders(pathOf(*one));
      if (best != waiting.end() && shared >= least) continue;
      best = one;
      least = shared;
      if (least == 0) break;
    }
    return hasRoom(least) ? best : waiting.end();
  }

 private:
  [[nodiscard]] std::size_t sharedFolders(std::string_view path) const;
  [[nodiscard]] bool hasRoom(std::size_t shared) const;

  std::size_t atOnce_;
  std::map<std::string, std::size_t, std::less<>> folders_;  // How many hang below each folder.
  std::size_t count_ = 0;
};

}  // namespace ferry
