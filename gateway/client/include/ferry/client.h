// Ferry's client library: submit, query and control jobs, and wait for them without polling.
//
// Later releases keep what is here compiling and meaning the same. They may add functions,
// enumerators, and members at the end of a struct.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::client {

// What every failing call throws. `what()` has the words that a command would print.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    Other,             // No configuration, or a fault of this host.
    BadInput,          // A bad option, script or id, or an esub said no. Nothing was sent.
    Refused,           // The gateway said no.
    NotFound,          // There is no such job.
    PermissionDenied,  // Also if MUNGE cannot authenticate the user.
    Away,              // The retries ran out, and the request had no effect.
    InDoubt,           // The retries ran out, and the request may have taken effect.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

enum class State : std::uint8_t {
  Pending,
  Held,
  Running,
  Suspended,
  SystemSuspended,
  Unknown,  // Its cluster has been unreachable for a long time.
  Done,
  Exited,
};

// As in `bjobs`: PEND, PSUSP, RUN, USUSP, SSUSP, UNKWN, DONE or EXIT.
std::string_view stateName(State state);

// A job, an array's element or a whole array, as it was when the gateway answered.
struct Job {
  using Time = std::chrono::system_clock::time_point;

  std::string id;    // `12`, `12[3]`, or `12@east` for one that this cluster received.
  std::string name;  // Empty if the caller may not see it.
  std::string user;
  std::string queue;
  State state = State::Pending;
  std::string forwardedTo;  // The cluster. Empty for a job that stayed here.
  std::string host;         // The job's first host. Empty before the start.
  Time submitted;
  std::optional<Time> started;
  std::optional<Time> ended;
  std::optional<int> exitCode;  // None for a job that never ran, or was lost.
  std::string endReason;        // Such as `TERM_OWNER: ...`. Empty if it ended by itself.

  [[nodiscard]] bool hasEnded() const { return state == State::Done || state == State::Exited; }
};

// The job gets this process's folder, umask and environment, unless -cwd and -env say otherwise.
struct Submission {
  std::vector<std::string> options = {};  // bsub's, a word each: {"-q", "normal", "-n", "4"}.
  // Give one of the two: a line for /bin/sh, or the text of a script, whose #BSUB lines count.
  std::string command = {};
  std::string script = {};
};

// What became of one of many submissions.
struct Receipt {
  std::string id;              // Empty if there is an error.
  std::optional<Error> error;  // What submit() would have thrown.
};

// A job matches if it passes every member that is set.
struct Query {
  std::vector<std::string> ids = {};    // An array's id stands for its elements.
  std::vector<std::string> users = {};  // Users, groups or `all`. Without these or ids: the caller.
  std::string queue = {};
  std::string name = {};   // `*` matches any text.
  bool withEnded = false;  // Also those that ended within CLEAN_PERIOD; `ids` find any.
};

enum class Action : std::uint8_t { Kill, Stop, Resume, Requeue };

enum class Outcome : std::uint8_t {
  Accepted,  // Stored. It takes effect when the job's cluster hears of it.
  NotFound,
  AlreadyFinished,
  PermissionDenied,
  NotApplicable,  // Such as Resume for a job that is not stopped.
};

struct Settings {
  std::string envDir = {};  // The configuration folder. Empty: FERRY_ENVDIR, or /etc/ferry.
  // How often to ask again, a second apart, while the gateway is away. None: LSB_NTRIES, or for
  // ever.
  std::optional<std::uint64_t> retries = {};
  // Told why a call has to wait, and the warnings that bsub would print. The library itself prints
  // nothing.
  std::function<void(const std::string& notice)> notify = {};
};

// A gateway, on this host or another. Every call blocks, and takes effect once however often it
// has to be repeated. For one thread at a time; each thread that waits needs its own.
class Gateway {
 public:
  explicit Gateway(Settings settings = {});
  Gateway(Gateway&& other) noexcept;
  Gateway& operator=(Gateway&& other) noexcept;
  ~Gateway();

  // Runs the site's esub and epsub, as bsub does. Returns the job's id once the job is on the
  // gateway's disk.
  std::string submit(const Submission& submission);
  // The same for many jobs, in order and many times faster. One that fails stops no other, but once
  // the retries run out the rest are not tried. A job's esub may run before an earlier job's epsub.
  std::vector<Receipt> submitAll(const std::vector<Submission>& submissions);

  // An array's id gives the array as a whole.
  Job job(const std::string& id);
  std::vector<Job> jobs(const Query& query = {});

  // One outcome for each id, in order.
  std::vector<Outcome> control(const std::vector<std::string>& ids, Action action);
  std::vector<Outcome> signal(const std::vector<std::string>& ids, int number);

  // Returns once the job's state differs from that in `seen`, or at once if it has ended.
  Job awaitChange(const Job& seen);
  Job awaitEnd(const std::string& id);
  // A condition in the words of `bsub -w`. Returns true once it holds, false once it never can.
  bool awaitCondition(const std::string& condition);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ferry::client
