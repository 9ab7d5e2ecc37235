// What becomes of values that only one of two gateways knows. Neither may keep a message from being
// read, since an outbox would then wait for it for ever.
#pragma once

#include "schema/peer.h"

namespace ferry::codec {

// Towards an older gateway or command: the nearest value that 0.2.0 can decode.
constexpr EndReason standInFor(EndReason reason) {
  if (reason == EndReason::InputFailed) return EndReason::StartFailed;
  return reason == EndReason::Data ? EndReason::Backend : reason;
}

// Unchanged is sent only for a job that has started, of which a Recall asks nothing.
constexpr Intent standInFor(Intent intent) {
  return intent == Intent::Unchanged ? Intent::Recall : intent;
}

constexpr Obstacle standInFor(Obstacle obstacle) {
  return obstacle > Obstacle::QueueInactive ? Obstacle::NotReceiving : obstacle;
}

// From a newer gateway: what an unknown value is read as. That is the first value, except where the
// first would let a job count as DONE, start, or go where it should not.
template <class Enum>
inline constexpr Enum kInPlaceOfUnknown{};
template <>
inline constexpr auto kInPlaceOfUnknown<EndReason> = EndReason::Backend;
template <>
inline constexpr auto kInPlaceOfUnknown<Intent> = Intent::Unchanged;
template <>
inline constexpr auto kInPlaceOfUnknown<Obstacle> = Obstacle::NotReceiving;
template <>
inline constexpr auto kInPlaceOfUnknown<FolderVisibility> = FolderVisibility::OtherFolder;
template <>
inline constexpr auto kInPlaceOfUnknown<HostState> = HostState::Unavailable;

// A job with an unknown value would not run as it was meant. It is given a need that no cluster of
// this version meets, so the executor refuses it in the ordinary way.
inline void markNotUnderstood(Frame& frame) {
  auto* delivery = std::get_if<Delivery>(&frame.body);
  auto* forward = delivery == nullptr ? nullptr : std::get_if<Forward>(&delivery->message.body);
  if (forward == nullptr) return;
  JobClass jobClass = *forward->spec.jobClass;
  jobClass.needs.edit().emplace_back("an option of a newer release of Ferry");
  forward->spec.jobClass = std::make_shared<const JobClass>(std::move(jobClass));
}

}  // namespace ferry::codec
