// The values of single options of `sbatch`. Each parser throws Error for text that is not in its
// language.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/submit/environment.h"
#include "gateway/syntax/times.h"
#include "schema/job.h"

namespace ferry::syntax {

// The parts between the separators, without blanks around them, and without the empty ones.
std::vector<std::string_view> listedParts(std::string_view text, char separator);

// A number from 1 up, which may end in `k` for 1024.
std::uint32_t parseSlurmCount(std::string_view text);

// `4096`, `4G` or `4GB`, in MiB.
std::uint64_t parseSlurmSize(std::string_view text);

struct SlurmArray {
  std::vector<IndexRange> indexes;  // Ferry's, which are never 0.
  std::uint32_t limit = 0;
  bool tasksFromZero = false;  // As in SlurmRequest.
};

// `0-15:4,20%2`.
SlurmArray parseSlurmArray(std::string_view text);

// The job may start `delay` after the next time that fits the pattern, or else after now.
struct SlurmBegin {
  std::optional<TimePattern> pattern;
  Seconds delay{};
};

// `now+2hours`, `16:00`, `midnight` or `2027-01-31T12:00:00`.
SlurmBegin parseSlurmBegin(std::string_view text);

// `[B:]USR1[@60]`.
WarningSignal parseSlurmSignal(std::string_view text);

// `NONE`, `ALL,A=1` or `A,B=2`.
std::vector<EnvironmentRule> parseSlurmExport(std::string_view text);

struct GenericResource {
  std::string name;
  std::string type;
  std::uint64_t count = 1;
};

// `gpu:a100:2,scratch:10G`, or a list of licences.
std::vector<GenericResource> parseGenericResources(std::string_view text);

enum class SlurmCondition : std::uint8_t {
  After,
  AfterAny,
  AfterOk,
  AfterNotOk,
  AfterCorr,
  Singleton
};

struct SlurmDependency {
  struct Term {
    SlurmCondition condition = SlurmCondition::AfterAny;
    std::string job;  // Empty for Singleton.
  };
  std::vector<Term> terms;
  bool anySuffices = false;
};

// `afterok:12:13,singleton` or `after:12?afterany:13_2`.
SlurmDependency parseSlurmDependency(std::string_view text);

}  // namespace ferry::syntax
