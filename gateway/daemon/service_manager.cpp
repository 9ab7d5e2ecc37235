#include "gateway/daemon/service_manager.h"

#include <systemd/sd-daemon.h>

namespace ferry {

ServiceManager::ServiceManager(EventLoop& loop) : watchdog_(loop) {
  ::sd_notify(0, "READY=1");
  if (std::uint64_t micros = 0; ::sd_watchdog_enabled(0, &micros) > 0)
    feedEvery(std::chrono::ceil<Millis>(std::chrono::microseconds(micros / 4)));
}

ServiceManager::~ServiceManager() { ::sd_notify(0, "STOPPING=1"); }

void ServiceManager::feedEvery(Millis interval) {
  ::sd_notify(0, "WATCHDOG=1");
  watchdog_.start(interval, [this, interval] { feedEvery(interval); });
}

}  // namespace ferry
