// Writes a resolved requirement in LSF's syntax, and has the facts about `select` expressions that
// their parser and their evaluator share.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "schema/bounds.h"
#include "schema/resources.h"

namespace ferry {

// `mem`, `maxmem`, `swp`, `maxswp`, `tmp` and `maxtmp`.
bool isSizeResource(std::string_view name);

// The result is rounded up to whole bytes.
std::uint64_t sizeInBytes(std::int64_t thousandthsOfMiB);

// How many operands a step takes.
std::size_t arityOf(Operation operation);

// How an operation is written. An operand has no text, and binds tightest.
struct OperationSymbol {
  std::string_view text;
  int binding = 0;  // The higher binds tighter.
};
OperationSymbol symbolOf(Operation operation);

// Whether the steps are empty or form exactly one expression. Check this before evaluating them.
bool isWellFormed(std::span<const SelectStep> select);

struct TextStyle {
  std::uint64_t unitBytes = bounds::kMiB;  // The unit in which sizes other than `tmp` are written.
  bool methods = true;                     // Whether to write `/job`, `/host` and `/task`.
  std::uint64_t tmpUnitBytes = bounds::kMiB;
  bool totalsInMiB = false;  // The units do not apply to `maxmem`, `maxswp` and `maxtmp`.
};

// `mem > 40000 && !bigmem`, without `select[]`.
std::string selectText(std::span<const SelectStep> select, TextStyle style = {});

// `select[…] order[…] rusage[…] span[…] same[…]`, less the sections that are empty.
std::string requirementText(const Requirement& requirement, TextStyle style = {});

// `num=2/host:mode=shared:mps=no:j_exclusive=no`, or empty.
std::string gpuText(const GpuRequest& gpu);

// As for `bsub -m`.
std::string hostChoicesText(std::span<const HostChoice> hosts);

// `512 MB` or `1.5 GB`.
std::string sizeText(std::uint64_t bytes);

}  // namespace ferry
