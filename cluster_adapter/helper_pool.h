// The gateway's side of the helper processes, which do all file work as the files' owner.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>

#include "platform/event_loop.h"
#include "platform/frames.h"
#include "schema/helper.h"

namespace ferry {

// The runner program's argument that makes it a helper.
inline constexpr std::string_view kHelperArgument = "--helper";

// Starts helpers when they are needed, a few for each account, and ends those that are idle, stand
// still or report a problem. Requests may overtake one another. Helpers that seem to hang on a
// user's path do not count among the few.
class HelperPool {
 public:
  struct Settings {
    std::string program;
    std::string spoolDir;
    Millis patience{};
    std::uint64_t spoolFloorBytes = 0;
    std::string gatewayPath;
  };

  enum class HelperOutcome : std::uint8_t {
    Answered,
    Failed,   // No helper finished the request, which may be partly done.
    Stalled,  // The same, because the work stood still for too long.
  };

  // The reply is within bounds. Unless it was Answered, it holds only a problem.
  using Answer = std::function<void(HelperReply reply, HelperOutcome outcome)>;

  // Helpers add the folders that they are asked to watch to the descriptor `inotify`.
  HelperPool(EventLoop& loop, Settings settings, int inotify);
  HelperPool(const HelperPool&) = delete;
  HelperPool& operator=(const HelperPool&) = delete;
  ~HelperPool();

  void reconfigure(Settings settings) { settings_ = std::move(settings); }
  [[nodiscard]] const Settings& settings() const { return settings_; }

  // Answers exactly once, and never from inside this call.
  void call(const Account& account, const HelperRequest& request, Answer answer);

 private:
  // Work that may be long or hang has helpers of its own, so that it never holds up a start or
  // kill. So have the files of `bsub -f`, so that they hold up no output, and
  // work on whole trees, so that it holds up no chunk, and the reading of live use, so that
  // nothing makes it stale.
  enum class Lane : std::uint8_t { Quick, Slow, FileChunks, WholeFiles, Trees, Uses };
  using GroupKey = std::pair<Account, Lane>;

  struct Call {
    std::string request;
    Answer answer;
    SteadyTime made;
    std::string path;  // The user's file that it works on, if any.
  };

  struct Helper {
    explicit Helper(EventLoop& loop) : deadline(loop), suspicion(loop) {}

    Fd process;
    std::unique_ptr<FrameChannel> channel;
    Timer deadline;
    Answer answer;  // Empty while it is idle.
    std::string path;
    Timer suspicion;
    bool hangs = false;
  };

  struct HelperGroup {
    std::list<Helper> helpers;
    std::deque<Call> waiting;
  };
  using HelperGroups = std::map<GroupKey, HelperGroup>;

  static Lane laneOf(const HelperRequest& request);
  void dispatch(HelperGroups::iterator group);
  Helper& startHelper(HelperGroups::iterator group);
  void setDeadline(HelperGroups::iterator group, Helper& helper);
  void receive(HelperGroups::iterator group, Helper& helper, std::string_view message);
  void giveUp(HelperGroups::iterator group, Helper& helper, HelperOutcome outcome,
              const std::string& problem);
  void dismiss(HelperGroup& group, Helper& helper);
  void fail(Answer answer, HelperOutcome outcome, std::string problem);

  EventLoop& loop_;
  Settings settings_;
  int inotify_;
  HelperGroups groups_;
  std::map<int, Fd> dying_;
};

}  // namespace ferry
