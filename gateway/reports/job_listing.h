// The forms in which `bjobs` and `bhist` list jobs.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/reports/display_settings.h"
#include "gateway/reports/field_listing.h"
#include "schema/client.h"

namespace ferry {

struct ListingStyle {
  WallTime now;
  bool wide = false;  // Nothing is cut or wrapped.
  bool header = true;
  bool reasons = false;  // Why a job waits or is suspended, below its row.
  bool firstReasonOnly = false;
  bool hms = false;
  DisplaySettings display;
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

// The pending reasons that the style asks for.
std::vector<std::string> shownReasons(const JobView& job, const ListingStyle& style);

// Returns a text such as `Job <9> is not found`.
std::string notFoundText(std::string_view job);

// bjobs. -WF, -WL and -WP each add a column, which `moreFields` names by its field of -o.
std::unique_ptr<JobListing> standardListing(const ListingStyle& style,
                                            std::span<const std::string_view> moreFields = {});
std::unique_ptr<JobListing> usageListing(const ListingStyle& style);    // bjobs -W
std::unique_ptr<JobListing> forwardListing(const ListingStyle& style);  // bjobs -fwd
std::unique_ptr<JobListing> arrayListing(const ListingStyle& style);    // bjobs -A
std::unique_ptr<JobListing> longListing(const ListingStyle& style);     // bjobs -l
std::unique_ptr<JobListing> historyListing(const ListingStyle& style);  // bhist
std::unique_ptr<JobListing> longHistoryListing(const ListingStyle& style);

// bjobs -o, with or without -json. Throws syntax::Error for an unknown field.
std::unique_ptr<JobListing> customListing(CustomOutput output, const ListingStyle& style);

}  // namespace ferry
