#pragma once

#include <memory>

#include "gateway/config/config.h"
#include "gateway/daemon/log.h"
#include "storage/store.h"

namespace ferry {

// Serves until SIGTERM or SIGINT, and leaves jobs running. SIGHUP reads the configuration again.
// Call it before any thread is started. Throws std::exception if the gateway cannot start, or if
// the store fails, after which only a new start from the disk is safe. `storeEnv` is the
// Store's.
void runDaemon(const std::shared_ptr<const Config>& config, Log& log,
               rocksdb::Env* storeEnv = nullptr);

}  // namespace ferry
