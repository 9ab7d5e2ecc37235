#include "cluster_adapter/adapters.h"

#include "cluster_adapter/local/local_adapter.h"
#include "cluster_adapter/lsf/lsf.h"
#include "cluster_adapter/queueing_adapter.h"
#include "cluster_adapter/slurm/slurm.h"

namespace ferry {

std::unique_ptr<Adapter> makeAdapter(AdapterKind kind, EventLoop& loop, HelperPool& helpers,
                                     Adapter::Listener listener) {
  if (kind == AdapterKind::Local)
    return std::make_unique<LocalAdapter>(loop, helpers, std::move(listener));
  std::unique_ptr<BatchSystem> system;
  if (kind == AdapterKind::Slurm) {
    system = std::make_unique<Slurm>(loop);
  } else {
    system = std::make_unique<Lsf>(loop);
  }
  return std::make_unique<QueueingAdapter>(loop, std::move(system), std::move(listener));
}

}  // namespace ferry
