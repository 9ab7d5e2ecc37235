// Everything that the core wants done after one turn of the loop.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "gateway/core/log_line.h"
#include "schema/changes.h"
#include "schema/client.h"
#include "schema/orders.h"

namespace ferry {

// Chosen by the daemon for each request of a client.
using RequestId = Strong<struct RequestIdTag>;

struct OutgoingFrame {
  std::string peer;
  Frame frame;
};

struct Answer {
  RequestId request;
  ReplyBody body;
};

// A request that needs files or other processes. Its caller has been found to have the right.
struct DaemonRequest {
  RequestId request;
  std::string caller;
  std::variant<Reconfigure, EditConfig, Backup> body;
};

// Which jobs a listing is about, and who is looking. It holds no pointer into the core, so any
// thread may use it.
struct Selection {
  std::string caller;
  bool callerIsAdmin = false;
  std::optional<std::set<std::string, std::less<>>> users;  // Absent: everybody.
  JobFilter filter;

  [[nodiscard]] bool mayRead(const JobSpec& spec) const;
  [[nodiscard]] std::string_view shownName(const JobSpec& spec) const;
  [[nodiscard]] bool admits(const JobSpec& spec, std::uint32_t index, JobState state,
                            bool forwarded) const;
  // False if it admits none of the elements that are inside an array.
  [[nodiscard]] bool mayAdmitElements(const JobSpec& spec, JobState state) const;
  // Takes out what the caller may not see.
  void redact(JobView& job) const;
};

// A listing with its live jobs. The daemon adds the history and the details from the store.
struct PageDraft {
  RequestId request;
  ListJobs query;
  Selection selection;
  JobPage page;  // If the query names jobs, all of those that are live, whether or not they match.
};

// Where an attempt's output can be read.
struct OutputSource {
  std::string peer;  // Empty: this cluster's spool.
  Account account;   // The job's user here.
  AttemptKey key;
  bool keptCopy = false;
};

// A read for `bpeek` that its caller may make.
struct PeekPlan {
  RequestId request;
  OutputSource source;
  Part part = Part::Unset;
  std::uint64_t offset = 0;
  bool jobEnded = false;
  std::optional<Failure> ifGone;  // The answer if there is nothing to read after all.
};

// An input event that its caller may pass to a running attempt.
struct FeedPlan {
  RequestId request;
  OutputSource target;
  InputEvent inputEvent;
};

// Fetch a script or an environment from an attempt's origin, then call Core::contentFetched().
struct Fetch {
  AttemptKey key;
  Part part = Part::Unset;
  ContentRef content;
};

// Bring a prepared attempt's input files from its origin into its folder, then call Core::staged().
struct Staging {
  AttemptKey key;
  Account account;
  JobSpec spec;
  JobDetails details;
  Mobility mobility = Mobility::Unstated;
};

// Why a Staging ends its job.
struct StagingFault {
  EndReason reason = EndReason::InputFailed;
  std::string message;
};

// Look at a waiting job's folders as its user, then call Core::surveyed().
struct SurveyPlan {
  AttemptKey key;  // With no attempt.
  Account owner;
  JobDetails details;
};

// A file at the origin that one of its jobs has asked for, by the stored submission.
struct InputSource {
  Account owner;
  AttemptKey key;
  std::string path;     // Absolute.
  bool folder = false;  // It is only asked whether that is a folder.
};

// Bring an ended job's output home and write its files, then call Core::collected().
struct Collection {
  OutputSource source;
  Account owner;
  EndedRun run;  // The report quotes its script, which is stored until the job has ended.
  bool withLeftovers = false;
  bool skipsFiles = false;  // The job is to run again, so only its output comes.
};

// How a Collection went.
struct Collected {
  KeptOutput kept;
  bool leftAtExecutor = false;  // The output could not be copied here.
  bool filesSkipped = false;    // As the Collection asked.
};

// Mail for `bsub -B`, `-N`, `-Ne` or `-u`.
struct JobMail {
  bool atStart = false;
  Account owner;
  EndedRun job;             // At the end its execution has a result, even if the job never started.
  bool withOutput = false;  // That of the attempt's kept copy.
};

// How long a step of one job took, for the metrics.
struct StepTime {
  enum class Step : std::uint8_t {
    Forward,  // From its placement at a peer until that peer's answer.
    Launch,   // From its handing to the back end until its start.
  };

  Step step = Step::Forward;
  Millis time{};
};

// Store, then speak: nothing else in a turn may take effect before its changes are synced.
struct Turn {
  std::vector<Change> changes;

  std::vector<OutgoingFrame> frames;
  std::vector<Answer> answers;
  std::vector<DaemonRequest> daemonRequests;  // Each is answered by Core::answer().
  std::vector<PageDraft> drafts;
  std::vector<PeekPlan> peeks;
  std::vector<FeedPlan> feeds;
  std::vector<Order> orders;
  std::vector<Booking> bookings;            // Each is answered by Core::booked().
  std::vector<std::string> accountLookups;  // Each is answered by Core::accountLookedUp().
  bool lookUpGroups = false;                // Answered by Core::reconfigure().
  std::vector<Fetch> fetches;
  std::vector<Staging> stagings;
  std::vector<SurveyPlan> surveys;
  std::vector<Collection> collections;
  std::vector<JobMail> mails;
  std::vector<LogLine> log;
  std::vector<StepTime> times;

  void answer(RequestId request, ReplyBody body) { answers.push_back({request, std::move(body)}); }
  void inform(std::string text, LogSubject subject = {}) {
    log.push_back({false, std::move(text), std::move(subject)});
  }
  void warn(std::string text, LogSubject subject = {}) {
    log.push_back({true, std::move(text), std::move(subject)});
  }
};

}  // namespace ferry
