// Which mail a job's start and end call for.
#pragma once

#include "gateway/core/state/context.h"
#include "gateway/core/state/ledger.h"
#include "gateway/core/turn.h"

namespace ferry {

// For a job whose attempt has just been reported to have started.
void mailStart(const Context& context, const Ledger& ledger, Turn& turn, const Job& job);

void mailEnd(const Context& context, const Ledger& ledger, Turn& turn, const Job& job,
             const RunResult& result, const KeptOutput& kept);

}  // namespace ferry
