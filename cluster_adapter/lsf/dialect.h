// The optional features of a site's LSF, beyond those that IBM LSF and its open-source forks share.
// docs/admin/lsf.md gives the word of BACKEND_ABILITIES for each.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ferry::lsf {

// docs/admin/lsf.md gives the word of BACKEND_ABILITIES for each.
struct Dialect {
  bool gpu = false;
  bool block = false;
  bool stripe = false;
  bool wholeHostTiles = false;
  bool same = false;
  bool firstHost = false;
  bool methods = false;
  bool reasons = false;
  bool noRerun = false;
  bool limits = false;
  bool reservesPerTask = false;  // An amount with no method is for each task, not each host.
  bool relative = false;         // It is not IBM's. The adapter finds this out, so it has no word.
  std::string problem;           // Reports the first unknown word. The known ones still apply.
};

Dialect dialectOf(std::span<const std::string> words);

// See schema/logic/abilities.h.
std::vector<std::string> abilitiesOf(const Dialect& dialect);

}  // namespace ferry::lsf
