#include "gateway/web/output_streams.h"

#include <algorithm>

#include "gateway/api/parameters.h"
#include "gateway/web/responses.h"

namespace ferry::web {
namespace {

constexpr Millis kShortestReadGap{50};
// An ended job's folder stays for five times as long, so a client that keeps up misses nothing.
constexpr Millis kLongestReadGap = Seconds(1);

}  // namespace

bool OutputStreams::isAskedFor(const ApiCall& call) {
  return call.method == "GET" && call.path.ends_with("/output") &&
         api::Parameters(call.query, {"stream", "offset", "follow"}).flag("follow");
}

void OutputStreams::open(const Account& account, const Caller& caller, ApiCall call,
                         const HttpExchange& exchange, Quota::Share share) {
  streams_.emplace(++opened_, Stream{account, caller, std::move(call), exchange, std::move(share),
                                     std::make_unique<Timer>(loop_)});
  read(opened_);
}

void OutputStreams::read(std::uint64_t number) {
  Stream& stream = streams_.at(number);
  if (stream.exchange.isCongested())
    return stream.pause->start(kShortestReadGap, [this, number] { read(number); });
  workers_.call(stream.account, stream.call, [this, number](ApiReply reply) {
    if (streams_.contains(number)) take(number, std::move(reply));
  });
}

void OutputStreams::take(std::uint64_t number, ApiReply reply) {
  Stream& stream = streams_.at(number);
  const HttpExchange exchange = stream.exchange;
  const std::optional<OutputPosition> position = reply.position;
  const bool hasBegun = static_cast<bool>(stream.attempt);
  if (!position ||
      (hasBegun && (position->attempt != stream.attempt || !stream.caller.isValid()))) {
    hasBegun ? exchange.breakStream() : exchange.respond(responseOf(std::move(reply)));
    streams_.erase(number);
    return;
  }
  stream.gap = reply.body.empty() ? std::clamp(2 * stream.gap, kShortestReadGap, kLongestReadGap)
                                  : Millis(0);
  if (hasBegun) {
    exchange.send(std::move(reply.body));
  } else {
    stream.attempt = std::max(position->attempt, AttemptNumber{1});
    HttpResponse head = responseOf(std::move(reply));
    std::erase_if(head.headers, [](const Setting& one) { return one.name != "Ferry-Attempt"; });
    exchange.beginStream(std::move(head), [this, number] { streams_.erase(number); });
  }
  if (position->ended) return exchange.endStream();
  std::erase_if(stream.call.query, [](const Setting& one) { return one.name == "offset"; });
  stream.call.query.push_back({"offset", std::to_string(position->nextOffset)});
  stream.pause->start(stream.gap, [this, number] { read(number); });
}

}  // namespace ferry::web
