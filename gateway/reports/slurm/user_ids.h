// The numbers of users and their groups, which Slurm's listings show and Ferry's jobs do not carry.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>

namespace ferry {

// It asks `getent`, once for each user, because `squeue` is linked statically and so cannot load
// the modules of the name service. A value that is not found is empty.
class UserIds {
 public:
  [[nodiscard]] std::string uidOf(const std::string& user) const;
  [[nodiscard]] std::string gidOf(const std::string& user) const;
  [[nodiscard]] std::string groupOf(const std::string& user) const;
  // Returns `uid` itself if no user has it.
  [[nodiscard]] std::string nameOf(const std::string& uid) const;

 private:
  [[nodiscard]] std::string lookUp(const std::string& database, const std::string& key,
                                   std::size_t field) const;

  mutable std::map<std::pair<std::string, std::string>, std::string> entries_;
};

}  // namespace ferry
