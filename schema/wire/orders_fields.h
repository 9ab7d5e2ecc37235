// Pairs the fields of orders.h with those of orders.capnp.
#pragma once

#include "schema/orders.h"
#include "schema/wire/job_fields.h"
#include "schema/wire/mapping.h"
#include "schema/wire/orders.capnp.h"

namespace ferry::codec {

FERRY_STRUCT(MemoryControl)
  FERRY_FIELD(memoryPercent, MemoryPercent)
  FERRY_FIELD(swapPercent, SwapPercent)
  FERRY_FIELD(interval, Interval)
  FERRY_FIELD(killsAll, KillsAll)
FERRY_END

FERRY_STRUCT(JobManifest)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(spec, Spec)
  FERRY_FIELD(details, Details)
  FERRY_FIELD(account, Account)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(deliverOutput, DeliverOutput)
  FERRY_FIELD(exitIfNoWorkDir, ExitIfNoWorkDir)
  FERRY_FIELD(terminateInterval, TerminateInterval)
  FERRY_FIELD(siteEnvironment, SiteEnvironment)
  FERRY_FIELD(adapter, Adapter)
  FERRY_FIELD(memoryControl, MemoryControl)
  FERRY_FIELD(tasks, Tasks)
  FERRY_FIELD(limits, Limits)
  FERRY_FIELD(filesTravel, FilesTravel)
  FERRY_FIELD(mobility, Mobility)
  FERRY_FIELD(sight, Sight)
FERRY_END

FERRY_STRUCT(EndedRun)
  FERRY_FIELD(spec, Spec)
  FERRY_FIELD(details, Details)
  FERRY_FIELD(placement, Placement)
FERRY_END

}  // namespace ferry::codec
