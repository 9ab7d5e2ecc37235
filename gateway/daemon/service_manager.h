// Reports the gateway's state to systemd.
#pragma once

#include "platform/event_loop.h"

namespace ferry {

// Tells systemd that the gateway is ready for as long as this object lives, and feeds its watchdog
// from the loop, so that a gateway whose loop hangs is restarted. Without systemd it does nothing.
class ServiceManager {
 public:
  explicit ServiceManager(EventLoop& loop);
  ServiceManager(const ServiceManager&) = delete;
  ServiceManager& operator=(const ServiceManager&) = delete;
  ~ServiceManager();

 private:
  void feedEvery(Millis interval);

  Timer watchdog_;
};

}  // namespace ferry
