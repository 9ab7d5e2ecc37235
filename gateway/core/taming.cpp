#include "gateway/core/taming.h"

#include "schema/bounds.h"

namespace ferry {
namespace {

void clip(std::initializer_list<std::string*> texts) {
  for (std::string* text : texts) {
    if (text->size() <= bounds::kTextBytes) continue;
    text->resize(bounds::kTextBytes);
    text->shrink_to_fit();
  }
}

void clip(Verdict& verdict) {
  clip({&verdict.cluster, &verdict.queue, &verdict.reason, &verdict.detail, &verdict.source,
        &verdict.remedy});
}

}  // namespace

void tame(Execution& execution, WallTime now) {
  clip({&execution.account});
  if (auto& start = execution.start) clip({&start->host, &start->workDir, &start->home});
  if (auto& result = execution.result) clip({&result->message});
  if (execution.refusal) clip(*execution.refusal);
  if (execution.phase != Phase::Ended) {
    execution.result.reset();
  } else if (!execution.result) {
    execution.result = {
        .time = now, .reason = EndReason::Lost, .message = "its cluster reported no result"};
  }
}

void tame(Summary& summary) { clip({&summary.host, &summary.admin}); }

void tame(WaitReasons& reasons) {
  for (WaitReason& reason : reasons.reasons) clip(reason.verdict);
}

}  // namespace ferry
