// Looks up the names of one configuration away from the loop, then the accounts of the users who
// have jobs, and then all other known accounts.
#pragma once

#include <memory>

#include "gateway/config/name_service.h"
#include "gateway/core/core.h"
#include "platform/detached_pool.h"

namespace ferry {

// With a slow name service a sweep may take hours, so its findings can be used at any time. The
// core keeps its last good answer for each name that they leave out. Destroying it ends the sweep.
class NameSweep {
 public:
  enum class Mappings : std::uint8_t {
    Unchecked,
    Checked,
    Awaited,  // The sweep is not ready until UserMap has been checked.
  };
  struct Plan {
    std::shared_ptr<const Config> config;
    bool onlyMissing = false;    // It covers only the names that were missing, and no accounts.
    bool awaitsNewNames = true;  // It is not ready until each name has been answered at least once.
    Mappings mappings = Mappings::Unchecked;
  };
  struct Findings {
    NameAnswers names;  // Each of the accounts is given only once.
    std::vector<Problem> problems;
    std::vector<Problem> mappings;
  };

  // `progressed` is first called when the sweep is complete, or has had a few seconds and all that
  // it awaits. Further calls follow until it is complete. It may destroy the sweep.
  NameSweep(EventLoop& loop, const Core& core, Plan plan, std::function<void()> progressed);
  NameSweep(const NameSweep&) = delete;
  NameSweep& operator=(const NameSweep&) = delete;
  ~NameSweep();

  void onProgress(std::function<void()> progressed) { progressed_ = std::move(progressed); }
  [[nodiscard]] bool isComplete() const;
  Findings findings();

 private:
  struct Work;

  void addThreads(std::size_t more);
  void keepPace();
  void check();
  [[nodiscard]] bool cannotEndInTime() const;
  // Whether that many of the questions, at the front, have their answers.
  [[nodiscard]] bool hasAnswered(std::size_t first) const;
  [[nodiscard]] GroupLookups answersSoFar() const;
  void checkMappings();

  Plan plan_;
  std::function<void()> progressed_;
  std::shared_ptr<Work> work_;
  std::size_t newNames_ = 0;  // That many of the questions, at the front, were never answered.
  std::size_t running_ = 0;
  bool checkingMappings_ = false;
  bool reported_ = false;
  std::optional<std::vector<Problem>> mappings_;
  SteadyTime reportAt_;
  Timer poll_;
  Timer pace_;
  DetachedPool threads_;
};

}  // namespace ferry
