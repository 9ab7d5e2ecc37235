// Job arrays as people write them. Each parser throws Error for text that is not in its language.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/job.h"

namespace ferry::syntax {

// `1-100:2,200`, in the order written.
std::vector<IndexRange> parseIndexList(std::string_view text);

struct ArrayName {
  std::string name;
  std::vector<IndexRange> indexes;  // Empty: the text has no '[', and is all `name`.
  std::uint32_t limit = 0;
};

// `name[1-100:2,200]%50`.
ArrayName parseArrayName(std::string_view text);

}  // namespace ferry::syntax
