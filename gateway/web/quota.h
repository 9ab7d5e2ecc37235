// Bounds how much of something each user, and all together, may hold at a time.
#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "gateway/api/refusal.h"

namespace ferry::web {

// Only one thread may take shares, and any may give them back.
class Quota {
 public:
  // What was taken is given back when the last copy of this is destroyed.
  using Share = std::shared_ptr<void>;

  // `what` completes "There are too many".
  Quota(std::string what, std::size_t mostPerUser, std::size_t mostInAll)
      : what_(std::move(what)), mostPerUser_(mostPerUser), mostInAll_(mostInAll) {}

  // Throws api::Refusal if there is no room.
  Share take(Uid user, std::size_t amount = 1) {
    std::atomic<std::size_t>& own = held_->byUser[user];
    if (own + amount > mostPerUser_ || held_->inAll + amount > mostInAll_)
      throw api::Refusal(api::Status::TooManyRequests, "There are too many " + what_, Seconds(1));
    own += amount;
    held_->inAll += amount;
    return {nullptr, [held = held_, &own, amount](void*) {
              own -= amount;
              held->inAll -= amount;
            }};
  }

 private:
  struct Held {
    std::map<Uid, std::atomic<std::size_t>> byUser;
    std::atomic<std::size_t> inAll = 0;
  };

  std::string what_;
  std::size_t mostPerUser_;
  std::size_t mostInAll_;
  std::shared_ptr<Held> held_ = std::make_shared<Held>();  // A share may outlive this object.
};

}  // namespace ferry::web
