#include "gateway/web/event_streams.h"

#include <fmt/core.h>

#include <limits>

#include "gateway/api/parameters.h"
#include "gateway/documents/json.h"
#include "platform/host.h"
#include "platform/text.h"
#include "schema/logic/lsf_words.h"

namespace ferry::web {
namespace {

constexpr std::size_t kEventsPerRun = 1000;
// Clients that are behind have positions of their own, and only a few are served at a time.
constexpr std::size_t kRunsPerSending = 16;
// Each write to a client has a cost, so with many clients the events of a moment go together.
constexpr std::chrono::microseconds kSendingGapPerStream{100};
constexpr Millis kLongestSendingGap{80};
constexpr Millis kCongestionRetry{20};
constexpr Seconds kKeepAliveGap{15};

std::string eventText(std::string_view kind, EventId id, const Json& data) {
  return fmt::format("id: {}\nevent: {}\ndata: {}\n", id.value, kind, dumped(data));
}

std::string changeText(const StateChange& change, EventId id, WallTime time) {
  return eventText("job", id,
                   {{"id", toString(change.job.ref())},
                    {"user", printable(change.user)},
                    {"state", stateName(change.state)},
                    {"cluster", textOrNull(change.cluster)},
                    {"exit_code", change.exitCode ? Json(*change.exitCode) : Json()},
                    {"time", timeOrNull(time, Units::Api)}});
}

// A browser that reconnects sends the header, and keeps the URL with its older parameter.
std::optional<EventId> resumedFrom(const HttpRequest& request, const api::Parameters& given) {
  const std::string_view header = request.header("last-event-id");
  const auto id = header.empty()
                      ? given.number("after", 0, std::numeric_limits<std::int64_t>::max())
                      : wholeNumber(header);
  if (!header.empty() && !id)
    throw api::Refusal(api::Status::BadRequest, "Last-Event-ID: Expected the id of an event");
  return id ? std::optional(EventId{*id}) : std::nullopt;
}

}  // namespace

bool EventStreams::Filter::admits(const StateChange& change) const {
  return (user.empty() || user == change.user) &&
         (!job.id ||
          (job.id == change.job.id && (job.index == 0 || job.index == change.job.index)));
}

void EventStreams::open(const HttpRequest& request, const Caller& caller, const std::string& user,
                        const HttpExchange& exchange, Quota::Share share) {
  const api::Parameters given(request.query, {"after", "user", "job"});
  const JobRef job = given.job("job").value_or(JobRef());
  if (!job.origin.empty())
    throw api::Refusal(api::Status::BadRequest, "job: Only a job's origin has its events");
  Filter filter{given.text("user"), {job.id, job.index}};
  if (filter.user.empty() && !job.id) filter.user = user;
  if (filter.user == "all") filter.user.clear();
  const std::optional<EventId> resumed = resumedFrom(request, given);
  const EventId position = resumed ? *resumed : log_.lastEvent();

  const std::uint64_t number = ++opened_;
  streams_.emplace(number, Stream{exchange, caller, std::move(filter), position, std::move(share)});
  exchange.beginStream(
      {.type = "text/event-stream", .body = eventText("ready", position, Json::object())},
      [this, number] { streams_.erase(number); });
  if (!keepAlive_.running()) keepAlive_.start(kKeepAliveGap, [this] { keepAlive(); });
  sendSoon();
}

void EventStreams::noteStored() {
  if (wantsNotice_.exchange(false)) loop_.post([this] { sendSoon(); });
}

void EventStreams::sendSoon() {
  if (!sending_.running())
    sending_.start(std::max(nextSending_ - steadyNow(), Millis(0)), [this] { sendAll(); });
}

void EventStreams::sendAll() {
  // It is set before the log is read, so that nothing stored from now on goes unnoticed.
  wantsNotice_ = !streams_.empty();
  endInvalid();
  const auto gap = std::chrono::floor<Millis>(kSendingGapPerStream * std::ssize(streams_));
  nextSending_ = steadyNow() + std::min(gap, kLongestSendingGap);
  std::map<EventId, std::vector<Stream*>, std::greater<>> byPosition;
  bool anyCongested = false;
  for (auto& [number, stream] : streams_) {
    const bool congested = stream.exchange.isCongested();
    anyCongested |= congested;
    if (!congested) byPosition[stream.position].push_back(&stream);
  }
  bool hasMore = byPosition.size() > kRunsPerSending;
  if (hasMore) byPosition.erase(std::next(byPosition.begin(), kRunsPerSending), byPosition.end());
  for (const auto& [position, streams] : byPosition) {
    try {
      const Run run = readAfter(position);
      send(run, streams);
      hasMore |= run.hasMore;
    } catch (const std::runtime_error&) {
      // The clients come again, and are then told that the store cannot be read.
      for (const Stream* stream : streams) stream->exchange.breakStream();
    }
  }
  if (hasMore) return sendSoon();
  if (anyCongested) sending_.start(std::max(gap, kCongestionRetry), [this] { sendAll(); });
}

EventStreams::Run EventStreams::readAfter(EventId position) const {
  // It is read first, so that a record stored meanwhile cannot make the position seem unknown.
  const EventId latest = log_.lastEvent();
  Run run{.last = position};
  log_.scanStateChanges(position, [&](StateChanges&& record) {
    run.isGap = record.previous != run.last && record.first > run.last;
    for (std::size_t i = 0; !run.isGap && !run.hasMore && i < record.changes.size(); ++i) {
      const EventId id{record.first.value + i};
      if (id <= run.last) continue;
      run.events.emplace_back(record.changes[i], changeText(record.changes[i], id, record.time));
      run.last = id;
      run.hasMore = run.events.size() == kEventsPerRun;
    }
    return !run.isGap && !run.hasMore;
  });
  run.isGap |= position > latest;
  if (run.isGap) run = {.last = latest, .isGap = true};
  return run;
}

void EventStreams::send(const Run& run, const std::vector<Stream*>& streams) {
  std::map<Filter, std::shared_ptr<std::string>> texts;
  for (Stream* stream : streams) {
    std::shared_ptr<std::string>& text = texts[stream->filter];
    if (!text) {
      text = std::make_shared<std::string>();
      for (const auto& [change, event] : run.events) {
        if (stream->filter.admits(change)) *text += event;
      }
      if (run.isGap) *text += eventText("reset", run.last, Json::object());
    }
    stream->position = run.last;
    if (!text->empty()) stream->exchange.send(text);
  }
}

void EventStreams::endInvalid() {
  std::erase_if(streams_, [](const auto& entry) {
    const Stream& stream = entry.second;
    if (stream.caller.isValid()) return false;
    stream.exchange.breakStream();
    return true;
  });
}

// The id lets a client whose filter admits little resume from a recent position.
void EventStreams::keepAlive() {
  endInvalid();
  for (const auto& [number, stream] : streams_) {
    if (!stream.exchange.isCongested())
      stream.exchange.send(fmt::format("id: {}\n\n", stream.position.value));
  }
  if (!streams_.empty()) keepAlive_.start(kKeepAliveGap, [this] { keepAlive(); });
}

}  // namespace ferry::web
