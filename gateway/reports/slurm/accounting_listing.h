// The table of `sacct`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/reports/slurm/accounting_fields.h"
#include "gateway/syntax/slurm/field_formats.h"

namespace ferry {

inline constexpr std::string_view kLongAccountingFields =
    "jobid,jobidraw,jobname,partition,maxvmsize,maxvmsizenode,maxvmsizetask,avevmsize,maxrss,"
    "maxrssnode,maxrsstask,averss,maxpages,maxpagesnode,maxpagestask,avepages,mincpu,mincpunode,"
    "mincputask,avecpu,ntasks,alloccpus,elapsed,state,exitcode,avecpufreq,reqcpufreqmin,"
    "reqcpufreqmax,reqcpufreqgov,reqmem,consumedenergy,maxdiskread,maxdiskreadnode,maxdiskreadtask,"
    "avediskread,maxdiskwrite,maxdiskwritenode,maxdiskwritetask,avediskwrite,reqtres,alloctres,"
    "tresusageinave,tresusageinmax,tresusageinmaxn,tresusageinmaxt,tresusageinmin,tresusageinminn,"
    "tresusageinmint,tresusageintot,tresusageoutmax,tresusageoutmaxn,tresusageoutmaxt,"
    "tresusageoutave,tresusageouttot";

struct AccountingLayout {
  bool header = true;
  std::optional<std::string> delimiter;  // If it is set, nothing is padded or cut.
  bool endsWithDelimiter = true;
};

class AccountingListing {
 public:
  // Throws syntax::Error for a field that is not known.
  AccountingListing(std::span<const syntax::SlurmColumn> columns, AccountingLayout layout);

  [[nodiscard]] bool needs(FieldSource source) const;
  void addJob(const SlurmJob& job) { add({job, false}); }
  void addBatchStep(const SlurmJob& job) { add({job, true}); }
  [[nodiscard]] std::string text();

 private:
  void add(const AccountingRow& row);
  [[nodiscard]] std::string lineOf(std::span<const std::string> cells, bool marksCuts) const;

  std::vector<AccountingField> fields_;
  AccountingLayout layout_;
  std::vector<std::pair<JobRef, std::string>> lines_;
};

// The answer to --helpformat.
std::string accountingFieldNames();

}  // namespace ferry
