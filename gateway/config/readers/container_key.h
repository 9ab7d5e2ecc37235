// The CONTAINER key of a queue or an application.
#pragma once

#include <string_view>

#include "schema/job.h"

namespace ferry::conf {

// Parses `runtime[image(IMAGE) options(WORDS)]`. Throws BadValue.
Container parseContainer(std::string_view text);

// Throws BadValue.
ContainerRuntime parseRuntime(std::string_view name);

}  // namespace ferry::conf
