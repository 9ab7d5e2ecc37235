// What the fields of a submission and of a change mean. Each stands for an option of `bsub` or
// `bmod`, so the hooks and the rules see what they would see of the commands.
#pragma once

#include <map>

#include "gateway/syntax/submit/submission.h"

namespace ferry::api {

struct JobDraft {
  syntax::ParsedSubmission submission;
  std::string folder;  // Empty: the user's home.
  std::map<std::string, std::string> variables;
  bool portable = false;
  std::uint64_t fingerprint = 0;
};

// Both throw Refusal or syntax::Error, and touch no file.
JobDraft draftJob(std::string_view text);
ModifyJob draftChange(std::string_view text);

}  // namespace ferry::api
