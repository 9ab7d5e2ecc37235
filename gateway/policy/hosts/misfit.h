// Whether a job fits a queue's room, and if not, why not.
#pragma once

#include "gateway/policy/hosts/capacity.h"

namespace ferry {

// Whether the job would fit if every host were up and idle.
bool fitsEver(const Room& room, const JobClass& jobClass);
bool fitsNow(const Room& room, const JobClass& jobClass);

// Call these only for a job for which fitsEver() or fitsNow(), respectively, is false.
Verdict whyNever(const Room& room, const JobClass& jobClass);
Verdict whyNotNow(const Room& room, const JobClass& jobClass);

}  // namespace ferry
