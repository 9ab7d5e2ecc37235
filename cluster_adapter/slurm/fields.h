// Takes apart the fields that Slurm's commands print.
#pragma once

#include "cluster_adapter/text.h"
#include "schema/types.h"

namespace ferry::slurm {

// Returns the text before the separator, and removes both.
inline std::string_view takeField(std::string_view& text, std::string_view separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + separator.size(), text.size()));
  return taken;
}

// `[days-][hours:]minutes:seconds`. A word such as `UNLIMITED` gives 0.
inline Seconds durationOf(std::string_view text) {
  constexpr int kSixty = 60;
  const std::chrono::days days(
      text.find('-') == std::string_view::npos ? 0 : leadingNumber(takeField(text, "-")));
  Seconds time{};
  while (!text.empty()) time = time * kSixty + Seconds(leadingNumber(takeField(text, ":")));
  return days + time;
}

}  // namespace ferry::slurm
