#pragma once

#include <cstdint>
#include <string>

namespace ferry::chaos {

// A tmpfs on a new folder, for as long as this object lives. Needs a private mount namespace.
class SmallDisk {
 public:
  explicit SmallDisk(std::string folder);
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk();

  void fill(std::uint64_t bytesLeft) const;
  void free() const;

 private:
  std::string folder_;
};

}  // namespace ferry::chaos
