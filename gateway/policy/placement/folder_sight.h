// What peers' nodes have been found to see of users' folders. Every runner compares its job's
// folders before it starts the command, so this only spares jobs a journey in vain: a folder that
// nothing is known of is tried, and one that was not seen is tried again, with one job, after a
// delay that grows. None of it is stored.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "schema/client.h"

namespace ferry {

class FolderSight {
 public:
  // Each queue counts by itself, since its nodes may mount other file systems.
  struct Place {
    std::string cluster;
    std::string queue;

    auto operator<=>(const Place&) const = default;
  };

  void note(const Place& place, const JobClass& jobClass, Sight sight, SteadyTime now);
  // A job of this class is on its way there, so no other needs to try for now.
  void noteTried(const Place& place, const JobClass& jobClass, SteadyTime now);
  // Ends every delay towards a cluster, whose mounts may have changed.
  void retry(std::string_view cluster);

  // Untested unless a finding keeps such a job from the place.
  [[nodiscard]] Sight unseen(const Place& place, const JobClass& jobClass) const;
  // Fills in the counts of users.
  [[nodiscard]] FolderSharing sharingWith(std::string_view cluster) const;

  // Ends the delays that are over, and returns whether there were any.
  bool expire(SteadyTime now);
  [[nodiscard]] std::optional<SteadyTime> deadline() const { return deadline_; }

 private:
  // Some workflow tools submit each job from a folder of its own, so findings add up to one about
  // their file system.
  enum class Scope : std::uint8_t { Home, Folder, FileSystem };
  struct Key {
    Place place;
    std::string user;
    Scope scope = Scope::Home;
    FolderIdentity identity;

    auto operator<=>(const Key&) const = default;
  };
  struct Finding {
    bool stands = false;
    SteadyTime until;
    Millis delay{};
    // Of a file system.
    std::uint32_t foldersUnseen = 0;
    bool anySeen = false;
  };

  static Key keyOf(const Place& place, const JobClass& jobClass, Scope scope);
  void renew(Finding& finding, SteadyTime now);

  std::map<Key, Finding> findings_;
  std::map<std::string, std::map<std::string, bool>, std::less<>> seenByUser_;  // By cluster.
  std::optional<SteadyTime> deadline_;
};

}  // namespace ferry
