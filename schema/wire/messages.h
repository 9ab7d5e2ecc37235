// The types that are stored or sent whole. generate.py writes the codec for these, and for all that
// they contain.
#pragma once

#include <tuple>

#include "schema/api_call.h"
#include "schema/helper.h"
#include "schema/state_changes.h"

namespace ferry {

using EncodedTypes = std::tuple<
    // Between a command and its gateway, and between gateways.
    Request, Reply, Frame, PieceHeader,
    // In the store.
    Identity, Job, StoredSubmission, Attempt, PeerRecord, OutboxEntry, Account, Group, KnownName,
    CleanupTask, Retention, PastUse, ConfigEdit, Reservation, JobView, JobSetVersion, AccessToken,
    StateChanges, JobGroup,
    // In the spool, and between a gateway and its helpers.
    Assignment, JobManifest, RunStatus, RunRequest, InputEvent, HelperSetup, CommandCall,
    JobCommand, HelperRequest, HelperReply, ApiCall, ApiReply>;

}  // namespace ferry
