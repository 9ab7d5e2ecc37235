// The entry point of the gateway, which joins the core to the store, the links, the back end and
// the clients.
#pragma once

#include <memory>

#include "gateway/config/config.h"
#include "gateway/daemon/log.h"
#include "storage/store.h"

namespace ferry {

// Serves until SIGTERM or SIGINT, and leaves jobs running. SIGHUP reads the configuration again.
// Call it before any thread is started. Throws std::exception if the gateway cannot start, or if
// the store fails; the process must then exit, and recover from the disk at its next start.
// `storeEnv` is passed to the Store.
void runDaemon(const std::shared_ptr<const Config>& config, Log& log,
               rocksdb::Env* storeEnv = nullptr);

}  // namespace ferry
