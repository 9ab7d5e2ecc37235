// The changes that `bconf` has made. The core only keeps them: the daemon applies them to the
// files' configuration, and passes the result to Core::reconfigure().
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "gateway/core/state/ledger.h"

namespace ferry {

class LiveEdits {
 public:
  explicit LiveEdits(Ledger& ledger) : ledger_(ledger) {}

  void restore(ConfigEdit edit) { edits_.push_back(std::move(edit)); }

  // Stores those that are new or have a new status, and drops those that are missing.
  void replace(std::vector<ConfigEdit> edits) {
    std::map<std::uint64_t, const ConfigEdit*> before;
    for (const ConfigEdit& edit : edits_) before[edit.number] = &edit;
    for (const ConfigEdit& edit : edits) {
      const auto known = before.extract(edit.number);
      if (!known ||
          !std::ranges::equal(known.mapped()->keys, edit.keys, {}, &KeyEdit::fate, &KeyEdit::fate))
        ledger_.write(edit);
    }
    for (const auto& [number, edit] : before) ledger_.write(DropEdit{number});
    edits_ = std::move(edits);
  }

  // Oldest first.
  [[nodiscard]] const std::vector<ConfigEdit>& all() const { return edits_; }

 private:
  Ledger& ledger_;
  std::vector<ConfigEdit> edits_;
};

}  // namespace ferry
