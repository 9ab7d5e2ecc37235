// Which streams of an interactive job its `bsub` carries. -i, -o and -e keep their meaning.
#pragma once

#include "schema/job.h"

namespace ferry {

inline bool readsKeyboard(const JobDetails& details) {
  return details.interaction != Interaction::None && details.input.empty();
}

inline bool showsOutput(const JobDetails& details) {
  return details.interaction != Interaction::None && details.output.path.empty();
}

// A terminal has one stream for both.
inline bool showsErrorsApart(const JobDetails& details) {
  return details.interaction == Interaction::Streams && showsOutput(details) &&
         details.error.path.empty();
}

}  // namespace ferry
