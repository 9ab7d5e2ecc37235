// Which streams of an interactive job its `bsub` relays. A stream that -i, -o or -e redirects to a
// file is not relayed.
#pragma once

#include "schema/job.h"

namespace ferry {

inline bool readsKeyboard(const JobDetails& details) {
  return details.interaction != Interaction::None && details.input.empty();
}

inline bool showsOutput(const JobDetails& details) {
  return details.interaction != Interaction::None && details.output.path.empty();
}

// False with a terminal, which mixes errors into the output.
inline bool showsErrorsApart(const JobDetails& details) {
  return details.interaction == Interaction::Streams && showsOutput(details) &&
         details.error.path.empty();
}

}  // namespace ferry
