#include <fmt/core.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "gateway/commands/jobs/job_matches.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/progress.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

constexpr Millis kFollowInterval{200};

// Prints a job's two streams, with a heading at each change from one to the other.
class Peeker {
 public:
  // `title` is printed once, before the first heading.
  Peeker(Client& client, const JobRef& job, std::string title = "")
      : client_(client),
        title_(std::move(title)),
        output_{job, Part::Output},
        error_{job, Part::Error} {}

  // Prints the output that is new since the last call. Returns true once the job has ended and all
  // of its output is printed.
  bool catchUp() {
    // Progress is shown only when the output goes to a file. On a terminal or in a pager, the
    // output itself shows it.
    std::optional<ProgressLine> progress;
    if (std::error_code ignored; std::filesystem::is_regular_file("/dev/stdout", ignored))
      progress.emplace("Copying", [this] { return Copied{copied_}; });
    const bool outputEnded = drain(output_);
    return drain(error_) && outputEnded;
  }

  [[nodiscard]] bool hasBegun() const { return shown_ != Part::Unset; }

 private:
  bool drain(Peek& position) {
    for (;;) {
      const Peeked peeked = client_.peek(position);
      if (!hasBegun() || !peeked.bytes.empty()) show(position.part, peeked.bytes);
      position.offset += peeked.bytes.size();
      // While the job runs, a short read ends the loop, because a job that writes steadily would
      // never give an empty one.
      if (peeked.jobEnded ? peeked.bytes.empty() : peeked.bytes.size() < bounds::kChunkBytes) {
        return peeked.jobEnded;
      }
    }
  }

  void show(Part part, std::string_view bytes) {
    if (part != shown_) {
      print(fmt::format("{}<< output from {} >>\n", hasBegun() ? "\n" : title_,
                        part == Part::Output ? "stdout" : "stderr"));
      shown_ = part;
    }
    print(bytes);
    copied_ += bytes.size();
  }

  Client& client_;
  std::string title_;
  Peek output_;
  Peek error_;
  Part shown_ = Part::Unset;
  std::atomic<std::uint64_t> copied_ = 0;
};

void followToEnd(Peeker& peeker) {
  for (;; std::this_thread::sleep_for(kFollowInterval)) {
    try {
      if (peeker.catchUp()) return;
    } catch (const RequestFailed& failure) {
      if (failure.kind() != FailureKind::Unreachable) throw;
    }
  }
}

int fail(const JobRef& job, std::string_view cause) {
  printError(fmt::format("Job <{}>: {}", toString(job), cause));
  return kFailed;
}

std::vector<JobRef> startedElements(Client& client, std::vector<JobRef> jobs) {
  const JobFilter started{.states = {JobState::Running, JobState::Suspended,
                                     JobState::SystemSuspended, JobState::Unknown, JobState::Done,
                                     JobState::Exited}};
  std::vector<JobRef> elements;
  client.forEachJob({.jobs = std::move(jobs), .filter = started, .reach = ListScope::Recent},
                    [&](const JobView& job) {
                      if (job.ref.index != 0 && startOf(job) != nullptr)
                        elements.push_back(job.ref);
                    });
  return elements;
}

// Shows each element's output. Elements whose output has already been delivered to their files are
// skipped.
int peekAtEach(Client& client, const std::vector<JobRef>& elements, bool follow) {
  if (follow && elements.size() > 1) {
    throw syntax::Error(
        fmt::format(R"(-f follows one element, such as "{}")", toString(elements.front())));
  }
  bool shown = false;
  int exitCode = 0;
  for (const JobRef& element : elements) {
    Peeker peeker(client, element,
                  fmt::format("{}Job <{}>:\n", shown ? "\n" : "", toString(element)));
    try {
      if (!peeker.catchUp() && follow) followToEnd(peeker);
    } catch (const RequestFailed& failure) {
      if (failure.kind() != FailureKind::Refused) exitCode = fail(element, failure.what());
    }
    shown |= peeker.hasBegun();
  }
  if (shown || exitCode != 0) return exitCode;
  return fail({elements.front().origin, elements.front().id},
              "The elements that started have already finished; see their output files");
}

int peekAt(Client& client, const JobRef& job, bool follow) {
  Peeker peeker(client, job);
  try {
    if (!peeker.catchUp() && follow) followToEnd(peeker);
    return 0;
  } catch (const RequestFailed& failure) {
    // An array has no output of its own, so the failure may mean that its elements should be shown.
    const bool mayBeArray =
        job.index == 0 && !peeker.hasBegun() && failure.kind() != FailureKind::PermissionDenied;
    const auto elements = mayBeArray ? startedElements(client, {job}) : std::vector<JobRef>();
    return elements.empty() ? fail(job, failure.what()) : peekAtEach(client, elements, follow);
  }
}

int runBpeek(const syntax::Arguments& arguments) {
  if (arguments.operands.size() > 1) throw syntax::Error("bpeek takes one job ID");
  Session session;
  const std::vector<JobRef> jobs =
      arguments.operands.empty()
          ? findMatches(
                session.client,
                {.filter = filterFrom(arguments), .reach = ListScope::Recent, .wholeArrays = true},
                WhichMatches::Latest)
          : session.resolve(arguments.operands);
  if (jobs.empty()) {
    printError("No matching job found");
    return kFailed;
  }
  if (jobs.size() == 1) return peekAt(session.client, jobs.front(), arguments.has("f"));
  const std::vector<JobRef> elements = startedElements(session.client, jobs);
  if (elements.empty()) {
    return fail({jobs.front().origin, jobs.front().id}, "No such element has started");
  }
  return peekAtEach(session.client, elements, arguments.has("f"));
}

}  // namespace

constexpr LsfCommand kBpeek{
    .name = "bpeek",
    .summary = "Show a job's output so far, wherever it runs",
    .help = R"(Usage: bpeek [-f] [-q queue] [-J name] [-g /group] [id | "id[indexes]" | id@origin]

With no id, your latest job that matches. Of an array, each element that has started.
  -f    keep showing new output until the job ends

Example: bpeek -f 12
)",
    .options = {.supported = "f q= J= g:", .refused = "m:"},
    .run = runBpeek};

}  // namespace ferry
