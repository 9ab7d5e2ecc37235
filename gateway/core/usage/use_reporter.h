// At the executor: has the use of running attempts read from the spool every few seconds, and sends
// it on to their origins. A link that is slow gets the figures less often, and never falls behind.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "gateway/core/usage/use_table.h"

namespace ferry {

class UseReporter {
 public:
  UseReporter(const Context& context, Turn& turn, MessageRouter& router, AttemptTable& attempts,
              UseTable& table)
      : context_(context), turn_(turn), router_(router), attempts_(attempts), table_(table) {}

  // Answers one of Turn::useReads. It takes only the figures of that account's attempts.
  void take(Uid account, const std::vector<AttemptUse>& uses);

  // Asks for the reads and sends the reports that are due. Call it at the end of the turn, after
  // the summaries, which go first.
  void flush();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  // The attempts whose latest figures one origin has not been sent.
  struct Unsent {
    std::deque<AttemptKey> keys;
    SteadyTime due;
    std::optional<SteadyTime> linkBusySince;
  };

  void askForReads();
  void sendPage(Channel& channel, Unsent& unsent);

  const Context& context_;
  Turn& turn_;
  MessageRouter& router_;
  AttemptTable& attempts_;
  UseTable& table_;
  std::optional<SteadyTime> nextReads_;
  std::multiset<Uid> reading_;  // An account is there once for each read that is under way.
  std::map<std::string, Unsent, std::less<>> unsent_;  // By origin.
};

}  // namespace ferry
