// Remembers which users' folders a peer's nodes have been found not to see. Every runner compares
// its job's folders before it starts the command, so this is only there to save pointless
// forwarding. A job whose folder is not known here is sent. After a folder was not seen, jobs are
// kept from that peer for a growing delay, and then one is sent to try again. Nothing here is
// stored.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "schema/client.h"

namespace ferry {

class PeerFolders {
 public:
  // Each queue of a peer is tracked separately, since its nodes may mount other file systems.
  struct Place {
    std::string cluster;
    std::string queue;

    auto operator<=>(const Place&) const = default;
  };

  void note(const Place& place, const JobClass& jobClass, FolderVisibility sight, SteadyTime now);
  // A job of this class has been sent there to try again, so the others wait for the next delay.
  void noteTried(const Place& place, const JobClass& jobClass, SteadyTime now);
  // Ends every delay towards a cluster, whose mounts may have changed.
  void retry(std::string_view cluster);

  // The folder that the place is known not to see, or Untested if the job may be sent there.
  [[nodiscard]] FolderVisibility unseen(const Place& place, const JobClass& jobClass) const;
  // Whether the job's own folder is among those, whatever is known of its user's home.
  [[nodiscard]] bool isFolderUnseen(const Place& place, const JobClass& jobClass) const;
  // Whether the user's latest job there saw its folders.
  [[nodiscard]] bool wereSeen(std::string_view cluster, const std::string& user) const;
  // Grows whenever unseen() may stop keeping one of the user's jobs from somewhere.
  [[nodiscard]] std::uint64_t versionFor(std::string_view user) const;
  // Sets only `usersSeen` and `usersUnseen`.
  [[nodiscard]] FolderSharing sharingWith(std::string_view cluster) const;

  // Ends the delays that are over, and returns whether there were any.
  bool expire(SteadyTime now);
  [[nodiscard]] std::optional<SteadyTime> deadline() const { return deadline_; }

 private:
  // Some workflow tools submit each job from a folder of its own. So once several folders on one
  // file system were not seen, and none was, the whole file system counts as not seen.
  enum class Scope : std::uint8_t { Home, Folder, FileSystem };
  struct Key {
    Place place;
    std::string user;
    Scope scope = Scope::Home;
    FolderIdentity identity;

    auto operator<=>(const Key&) const = default;
  };
  struct Finding {
    bool inForce = false;
    SteadyTime until;
    Millis delay{};
    // These two are used only with Scope::FileSystem.
    std::uint32_t foldersUnseen = 0;
    bool anySeen = false;
  };

  static Key keyOf(const Place& place, const JobClass& jobClass, Scope scope);
  // Returns whether the finding was in force.
  bool lift(const Key& key);
  void renew(Finding& finding, SteadyTime now);

  std::map<Key, Finding> findings_;
  std::map<std::string, std::uint64_t, std::less<>> versions_;                  // By user.
  std::map<std::string, std::map<std::string, bool>, std::less<>> seenByUser_;  // By cluster.
  std::optional<SteadyTime> deadline_;
};

}  // namespace ferry
