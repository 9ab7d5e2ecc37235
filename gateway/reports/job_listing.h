// The forms in which `bjobs` and `bhist` list jobs.
#pragma once

#include <memory>
#include <string>

#include "gateway/reports/display.h"
#include "gateway/syntax/output_format.h"
#include "schema/client.h"
#include "schema/logic/requirement_text.h"

namespace ferry {

struct ListingStyle {
  WallTime now;
  bool wide = false;  // Nothing is cut or wrapped.
  bool header = true;
  bool reasons = false;  // Why a job waits or is suspended, below its row.
  bool hms = false;
  TextStyle requirementStyle;
};

// Gathers the whole text, so that a listing that fails half way prints no part of a list.
class JobListing {
 public:
  // What the gateway must send, beyond a plain listing, for this form.
  struct Needs {
    bool details = false;
    bool verdicts = false;
  };

  explicit JobListing(Needs needs) : needs_(needs) {}
  JobListing(const JobListing&) = delete;
  JobListing& operator=(const JobListing&) = delete;
  virtual ~JobListing() = default;

  // Sets the flags of `request` for the details and verdicts that this form shows.
  void prepare(ListJobs& request) const {
    request.withDetails = needs_.details;
    request.withVerdicts = needs_.verdicts;
  }
  virtual void add(const JobView& job) = 0;
  // Returns false if this form has no place for a job that was not found.
  virtual bool addMissing(const JobRef& /*job*/) { return false; }
  // Returns the whole text. Call it once, after the last add().
  virtual std::string finish() = 0;

 private:
  Needs needs_;
};

// Returns a table with the columns JOBID, USER, STAT and QUEUE, followed by `rest`.
Table jobTable(const ListingStyle& style, std::initializer_list<Column> rest);
std::vector<std::string> jobCells(const JobView& job, std::initializer_list<std::string> rest);

// Returns a text such as `Job <9> is not found`.
std::string notFoundText(std::string_view job);

std::unique_ptr<JobListing> standardListing(const ListingStyle& style);  // bjobs
std::unique_ptr<JobListing> forwardListing(const ListingStyle& style);   // bjobs -fwd
std::unique_ptr<JobListing> arrayListing(const ListingStyle& style);     // bjobs -A
std::unique_ptr<JobListing> longListing(const ListingStyle& style);      // bjobs -l
std::unique_ptr<JobListing> historyListing(const ListingStyle& style);   // bhist
std::unique_ptr<JobListing> longHistoryListing(const ListingStyle& style);

// bjobs -o, and the same with -json. Both throw syntax::Error for an unknown field.
std::unique_ptr<JobListing> customListing(const syntax::OutputFormat& format,
                                          const ListingStyle& style);
std::unique_ptr<JobListing> jsonListing(const syntax::OutputFormat& format,
                                        const ListingStyle& style);

}  // namespace ferry
