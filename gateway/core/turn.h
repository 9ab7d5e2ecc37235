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

// A request that the daemon must serve, because it needs files or other processes. The core has
// already checked the caller's right to make it.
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
  // The same for a job or a whole array.
  [[nodiscard]] bool admits(const JobView& job) const;
  // A quick test for the elements that are still inside an array. If it is false, admits() is false
  // for all of them.
  [[nodiscard]] bool mayAdmitElements(const JobSpec& spec, JobState state) const;
  // Takes out what the caller may not see.
  void redact(JobView& job) const;
};

// A page of a listing that has only its unfinished jobs so far. The daemon adds the history and the
// details from the store.
struct PageDraft {
  RequestId request;
  ListJobs query;
  Selection selection;
  // If the query names jobs, this has every one of them that is unfinished, and the daemon must
  // still apply the selection.
  JobPage page;
};

// Where an attempt's output can be read.
struct OutputSource {
  std::string peer;  // Empty: this cluster's spool.
  Account account;   // The job's user here.
  AttemptKey key;
  bool keptCopy = false;
  std::string originUser;  // The job's user at its origin, if its results are to be read.
};

// Read this output, and answer the request with it. The caller's right to it has been checked.
struct PeekTask {
  RequestId request;
  OutputSource source;
  Part part = Part::Unset;
  std::uint64_t offset = 0;
  bool jobEnded = false;
  std::optional<Failure> ifGone;  // The answer if there is nothing to read after all.
};

// Pass this input event to a running attempt, and answer the request. The caller's right to send it
// has been checked.
struct InputTask {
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

// Bring an attempt's inputs from its origin into the spool, then call Core::staged().
struct Staging {
  AttemptKey key;
  Account account;
  JobSpec spec;
  JobDetails details;
  Mobility mobility = Mobility::Unstated;
  bool foldersUnseen = false;  // As in Forward.
  bool onlyCaches = false;     // What travels by content stays in the cache for now.
  bool wasCached = false;      // This goes on from such a Staging.
};

// Why a Staging ends its job.
struct StagingFault {
  EndReason reason = EndReason::InputFailed;
  std::string message;
};

// How a Staging went.
struct Staged {
  bool isComplete = true;  // False if something stayed in the cache.
  std::optional<StagingFault> fault;
  std::optional<std::string> lackOfRoom;  // The job is to go elsewhere, or to come again.
};

// What has been staged for an attempt is no longer needed.
struct SpentInputs {
  AttemptKey key;
  Account account;
  std::string originUser;
  bool keepsCopies = false;  // Its copies of a workspace or an image are to serve other jobs.
};

// Look at a waiting job's folders as its user, then call Core::surveyed().
struct SurveyTask {
  AttemptKey key;  // Only `origin` and `id` are set.
  Account owner;
  JobDetails details;
};

// A file at the origin that a peer may read, because the job's stored submission names it as an
// input.
struct InputSource {
  Account owner;
  AttemptKey key;
  std::string path;                // Absolute.
  std::uint32_t patternDepth = 0;  // See platform/files/file_set.h.
  // Reads that have the same name here may be served by one look at the files.
  std::string look;
};

// Bring an ended job's output home and write its files, then call Core::collected().
struct Collection {
  OutputSource source;
  Account owner;
  EndedRun run;  // For the job report, which also quotes the script from the store.
  bool withLeftovers = false;
  bool withChanges = false;
  bool skipsFiles = false;  // The job is to run again, so only its output and changes are copied.
};

// How a Collection went.
struct Collected {
  KeptOutput kept;
  bool leftAtExecutor = false;  // The output could not be copied here.
  bool filesSkipped = false;    // As the Collection asked.
};

// Read what these running attempts of one account use, then call Core::usesRead().
struct UseRead {
  Account account;
  std::vector<AttemptKey> keys;
};

// Mail for `bsub -B`, `-N`, `-Ne` or `-u`.
struct JobMail {
  bool atStart = false;
  Account owner;
  // In a mail about the job's end, the execution has a result even if the job never started.
  EndedRun job;
  bool withOutput = false;  // Include the output, from the attempt's kept copy.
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

// The daemon must write and sync `changes` before it acts on anything else here. Otherwise a crash
// could lose something that a client, a peer or the back end has already been told.
struct Turn {
  std::vector<Change> changes;

  std::vector<OutgoingFrame> frames;
  std::vector<Answer> answers;
  std::vector<DaemonRequest> daemonRequests;  // Each is answered by Core::answer().
  std::vector<PageDraft> drafts;
  std::vector<PeekTask> peeks;
  std::vector<InputTask> feeds;
  std::vector<Order> orders;
  std::vector<Booking> bookings;              // Each is answered by Core::booked().
  std::vector<std::string> accountLookups;    // Each is answered by Core::accountLookedUp().
  std::vector<std::string> outdatedAccounts;  // See Account::outdated.
  bool lookUpGroups = false;                  // Answered by Core::reconfigure().
  std::vector<Fetch> fetches;
  std::vector<Staging> stagings;
  std::vector<SpentInputs> spentInputs;
  std::vector<SurveyTask> surveys;
  std::vector<Collection> collections;
  std::vector<UseRead> useReads;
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

struct AccountAnswer {
  std::string name;
  std::optional<Account> account;
  bool failed = false;  // The name service did not answer, so the last good answer holds.
};

// What the names in the configuration's user lists turned out to be. A name whose lookup failed is
// left out.
struct NameAnswers {
  std::vector<Group> groups;
  std::vector<std::string> users;
  std::vector<std::string> missing;
  // Every name that was missing has been looked up again.
  bool coversMissing = true;
  std::vector<AccountAnswer> accounts;  // Those that were looked up along with the names.
};

}  // namespace ferry
