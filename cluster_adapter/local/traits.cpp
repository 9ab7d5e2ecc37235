#include "cluster_adapter/registry/backends.h"

namespace ferry::local {

BackendTraits traits() { return defaultBackend(); }

}  // namespace ferry::local
