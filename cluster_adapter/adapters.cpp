#include "cluster_adapter/adapters.h"

#include <stdexcept>

#include "cluster_adapter/local/local_adapter.h"
#include "cluster_adapter/queueing_adapter.h"
#include "cluster_adapter/slurm/slurm.h"

namespace ferry {

std::unique_ptr<Adapter> makeAdapter(AdapterKind kind, EventLoop& loop, HelperPool& helpers,
                                     Adapter::Listener listener) {
  if (kind == AdapterKind::Slurm)
    return std::make_unique<QueueingAdapter>(loop, std::make_unique<Slurm>(loop),
                                             std::move(listener));
  if (kind != AdapterKind::Local) throw std::runtime_error("that adapter is not supported");
  return std::make_unique<LocalAdapter>(loop, helpers, std::move(listener));
}

}  // namespace ferry
