// Pairs the fields of orders.h with those of orders.capnp.
#pragma once

#include "schema/codec/job_fields.h"
#include "schema/codec/mapping.h"
#include "schema/orders.capnp.h"
#include "schema/orders.h"

namespace ferry::codec {

FERRY_STRUCT(RunSheet)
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
FERRY_END

FERRY_STRUCT(Order)
  FERRY_FIELD(kind, Kind)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(account, Account)
  FERRY_FIELD(tasks, Tasks)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(backendId, BackendId)
  FERRY_MAYBE(sheet, Sheet)
  FERRY_FIELD(intent, Intent)
  FERRY_FIELD(killedBy, KilledBy)
  FERRY_FIELD(signal, Signal)
FERRY_END

FERRY_STRUCT(Observation)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(answers, Answers)
  FERRY_FIELD(problem, Problem)
  FERRY_FIELD(spool, Spool)
  FERRY_FIELD(backend, Backend)
  FERRY_FIELD(backendId, BackendId)
  FERRY_FIELD(backendReason, BackendReason)
  FERRY_MAYBE(start, Start)
  FERRY_MAYBE(result, Result)
FERRY_END

FERRY_STRUCT(Handover)
  FERRY_FIELD(spec, Spec)
  FERRY_FIELD(details, Details)
  FERRY_FIELD(placement, Placement)
FERRY_END

}  // namespace ferry::codec
