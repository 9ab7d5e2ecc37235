#include "gateway/commands/admin/abandon.h"

#include <fmt/core.h>

#include "gateway/commands/session.h"
#include "gateway/reports/display.h"

namespace ferry {

int runAbandon(const std::string& peer) {
  const Abandoned outcome = Session().client.abandon(peer);
  print(fmt::format(R"(Gave up on cluster <{}>.
  {} job(s) sent there have ended here: as lost, unless their result was known.
  {} job(s) sent there wait here to run again.
  {} job(s) of its own that waited here will not start.
Whatever it still runs of the jobs sent there is killed only when its link comes back.
If it is gone for good, remove its Peer section from ferry.conf. If jobs of its own still run here,
give this command again once they have ended.
)",
                    printable(peer), outcome.ended, outcome.requeued, outcome.givenBack));
  return 0;
}

}  // namespace ferry
