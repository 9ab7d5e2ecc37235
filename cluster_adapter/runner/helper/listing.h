// Lists a spool folder one page at a time, for a helper's reply.
#pragma once

#include <string>

namespace ferry {

// The first names in a folder that start with `prefix` and sort after `after`, in order and each
// ended by a '/'; as many as are sure to fit in a chunk. Throws std::system_error.
std::string listNames(const std::string& folder, const std::string& prefix,
                      const std::string& after);

}  // namespace ferry
