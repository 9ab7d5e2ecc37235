#include "gateway/daemon/maintenance/backups.h"

#include <fmt/core.h>

#include "schema/bounds.h"

namespace ferry {

void Backups::take(const std::string& user, BackupOrder order,
                   std::function<void(ReplyBody)> done) {
  if (order.folder.size() > bounds::kTextBytes) {
    return done(Failure{FailureKind::Refused, "The backup's path is too long; name a shorter one"});
  }
  worker_.run([this, user, order = std::move(order), done = std::move(done)] {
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
