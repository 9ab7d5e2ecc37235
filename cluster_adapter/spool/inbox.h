// Where an interactive job's input events wait for its runner, a file for each. Since an input
// event is deleted once it is taken, what was typed does not stay in the spool.
#pragma once

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Failures throw std::system_error.
class Inbox {
 public:
  explicit Inbox(const AttemptFolder& folder) : path_(folder.file("inbox")) {}

  void open() const;

  // False if it is not open, or is full. Safe to repeat.
  [[nodiscard]] bool post(const InputEvent& inputEvent) const;

  // Also deletes repeats of earlier input events. A damaged one counts as empty.
  [[nodiscard]] std::optional<InputEvent> take(std::uint64_t number) const;

 private:
  [[nodiscard]] std::vector<std::uint64_t> numbers() const;
  [[nodiscard]] std::string fileOf(std::uint64_t number) const;

  std::string path_;
};

}  // namespace ferry
