#include <fmt/core.h>

#include <thread>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/lsf_words.h"

namespace ferry {
namespace {

constexpr Millis kFollowInterval{200};

// Prints a job's two streams, with a heading at each change from one to the other.
class Peeker {
 public:
  Peeker(Client& client, const JobRef& job)
      : client_(client), output_{job, Part::Output}, error_{job, Part::Error} {}

  // Prints what is new. Returns whether that was all there will ever be.
  bool catchUp() {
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
      // A job that writes steadily would never give an empty read.
      if (peeked.jobEnded ? peeked.bytes.empty() : peeked.bytes.size() < bounds::kChunkBytes) {
        return peeked.jobEnded;
      }
    }
  }

  void show(Part part, std::string_view bytes) {
    if (part != shown_) {
      print(fmt::format("{}<< output from {} >>\n", hasBegun() ? "\n" : "",
                        part == Part::Output ? "stdout" : "stderr"));
      shown_ = part;
    }
    print(bytes);
  }

  Client& client_;
  Peek output_;
  Peek error_;
  Part shown_ = Part::Unset;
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

int runBpeek(const syntax::Arguments& arguments) {
  if (arguments.operands.size() > 1) throw syntax::Error("bpeek takes one job ID");
  Session session;
  const std::optional<JobRef> job =
      arguments.operands.empty()
          ? latestJob(session.client, {.filter = filterFrom(arguments), .reach = Reach::Recent})
          : session.resolve(arguments.operands).front();
  if (!job) {
    complain("No matching job found");
    return kFailed;
  }
  try {
    Peeker peeker(session.client, *job);
    if (!peeker.catchUp() && arguments.has("f")) followToEnd(peeker);
    return 0;
  } catch (const RequestFailed& failure) {
    complain(fmt::format("Job <{}>: {}", toString(*job), failure.what()));
    return kFailed;
  }
}

}  // namespace

constexpr LsfCommand kBpeek{.name = "bpeek",
                            .summary = "Show a job's output so far, wherever it runs",
                            .help = R"(Usage: bpeek [-f] [-q queue] [-J name] [id | id@origin]

With no id, your latest job that matches.
  -f    keep showing new output until the job ends

Example: bpeek -f 12
)",
                            .options = {.supported = "f q= J=", .refused = "m:"},
                            .run = runBpeek};

}  // namespace ferry
