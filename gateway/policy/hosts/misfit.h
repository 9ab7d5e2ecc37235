// Whether a job fits a queue's room, and if not, why not.
#pragma once

#include "gateway/policy/hosts/capacity.h"

namespace ferry {

// With every host up and idle.
bool fitsEver(const Room& room, const JobClass& jobClass);
bool fitsNow(const Room& room, const JobClass& jobClass);

// Each is for a job that does not fit.
Verdict whyNever(const Room& room, const JobClass& jobClass);
Verdict whyNotNow(const Room& room, const JobClass& jobClass);

}  // namespace ferry
