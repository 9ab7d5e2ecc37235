#include "gateway/daemon/maintenance/backups.h"

#include <fmt/core.h>
#include <unistd.h>

#include "schema/bounds.h"

namespace ferry {

void Backups::take(const Account& caller, BackupOrder order, std::function<void(ReplyBody)> done) {
  // Not for ADMINS: the copy holds everyone's environments, and is written as the gateway's user.
  if (caller.uid != Uid{::geteuid()} && caller.uid != Uid{0}) {
    return done(
        Failure{FailureKind::PermissionDenied,
                "User permission denied. Only the gateway's own user and root may back up"});
  }
  if (order.folder.size() > bounds::kTextBytes) {
    return done(Failure{FailureKind::Refused, "The backup's path is too long"});
  }
  worker_.run([this, user = caller.name, order = std::move(order), done = std::move(done)] {
    ReplyBody reply;
    try {
      reply = BackedUp{store_.backUp(order)};
      log_.inform(fmt::format("{} backed the store up to {}", user, order.folder), {.user = user});
    } catch (const StoreError& error) {
      log_.warn(error.what());
      reply = Failure{FailureKind::Refused, error.what()};
    }
    loop_.post([done, reply] { done(reply); });
  });
}

}  // namespace ferry
