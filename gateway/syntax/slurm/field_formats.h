// The options by which Slurm's listings choose their columns and their order. Each parser throws
// Error for text that is not in its language.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

struct SlurmColumn {
  std::string field;      // One letter, or a longer name.
  std::size_t width = 0;  // 0: as wide as each value.
  bool alignRight = false;
  bool fitsValues = false;  // It is as wide as its widest value, and at least `width`.
  std::string suffix;
};

struct SlurmFormat {
  std::string prefix;
  std::vector<SlurmColumn> columns;
};

// `-o` of `squeue` and `sinfo`: `%.18i %j`.
SlurmFormat parseLetterFormat(std::string_view text);

// `-O` of the same: `JobID:.18,Name:|`.
SlurmFormat parseNamedFormat(std::string_view text);

// `-o` of `sacct`: `JobID%20,JobName%-30`. A width of 0 stands for the field's own.
std::vector<SlurmColumn> parseAccountingFormat(std::string_view text);

struct SlurmSortKey {
  char letter = 0;
  bool descending = false;
};

// `P,t,-p`.
std::vector<SlurmSortKey> parseSlurmSort(std::string_view text);

}  // namespace ferry::syntax
