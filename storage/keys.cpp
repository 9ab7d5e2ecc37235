#include "storage/keys.h"

#include <concepts>
#include <limits>
#include <span>

namespace ferry::keys {
namespace {

template <std::unsigned_integral Number>
void append(std::string& key, Number number) {
  for (int shift = std::numeric_limits<Number>::digits - 8; shift >= 0; shift -= 8) {
    key.push_back(static_cast<char>(number >> shift));
  }
}

template <class Tag, class Rep>
void append(std::string& key, Strong<Tag, Rep> number) {
  append(key, number.value);
}

// With the sign bit flipped, times before 1970 sort first.
void append(std::string& key, WallTime time) {
  append(key, static_cast<std::uint64_t>(time.time_since_epoch().count()) ^ (1ULL << 63U));
}

// A text ends in two NULs, which sort before any byte of a longer text, including an escaped NUL.
void append(std::string& key, std::string_view text) {
  for (const char byte : text) {
    key.push_back(byte);
    if (byte == '\0') key.push_back('\xff');
  }
  key.append(2, '\0');
}

void append(std::string& key, std::span<const std::uint8_t> fixedSize) {
  key.append(fixedSize.begin(), fixedSize.end());
}

void append(std::string& key, const AttemptKey& attempt) {
  append(key, std::string_view(attempt.origin));
  append(key, attempt.epoch);
  append(key, attempt.id);
  append(key, attempt.index);
  append(key, attempt.attempt);
}

template <class... Fields>
std::string make(Table table, const Fields&... fields) {
  std::string key = begin(table);
  (append(key, fields), ...);
  return key;
}

// An element's key extends its array's, so it sorts right after it. An array's key is like any
// job's.
std::string withIndex(std::string key, std::uint32_t index) {
  if (index != 0) append(key, index);
  return key;
}

}  // namespace

std::string begin(Table table) { return {static_cast<char>(table)}; }

std::string after(std::string prefix) {
  while (prefix.ends_with('\xff')) prefix.pop_back();
  if (!prefix.empty()) ++prefix.back();
  return prefix;
}

std::string account(std::string_view name) { return make(Table::Account, name); }
std::string group(const Group& group) {
  return make(Table::Group, group.name, static_cast<std::uint8_t>(group.external));
}
std::string knownName(std::string_view name) { return make(Table::KnownName, name); }
std::string peer(std::string_view cluster) { return make(Table::Peer, cluster); }
std::string outbox(std::string_view peer, Sequence sequence) {
  return make(Table::Outbox, peer, sequence);
}
std::string outboxOf(std::string_view peer) { return make(Table::Outbox, peer); }
std::string job(JobKey job) { return withIndex(make(Table::Job, job.id), job.index); }
std::string name(const JobName& job) { return make(Table::Name, job.user, job.name, job.id); }
std::string latestOfName(const JobName& job) {
  return make(Table::LatestOfName, job.user, job.name);
}
std::string namesFrom(Table table, const JobName& job, bool asPrefix) {
  std::string key = make(table, job.user, job.name);
  if (asPrefix) key.resize(key.size() - 2);
  return key;
}
std::string attempt(const AttemptKey& key) { return make(Table::Attempt, key); }
std::string submission(JobId id) { return make(Table::StoredSubmission, id); }
std::string token(const Token& token) { return make(Table::Token, token); }
std::string content(const ContentHash& hash) { return make(Table::Content, hash); }
std::string knownContent(const ContentHash& hash) { return make(Table::KnownContent, hash); }
std::string retention(const ContentHash& hash) { return make(Table::Retention, hash); }
std::string pastUse(const PastUse& use) {
  return make(Table::PastUse, use.queue, use.user, use.userGroup);
}
std::string edit(std::uint64_t number) { return make(Table::Edit, number); }
std::string accessToken(const ContentHash& hash) { return make(Table::AccessToken, hash); }

std::string stateChanges(EventId last) { return make(Table::StateChanges, last); }

std::string reservation(std::string_view id) { return make(Table::Reservation, id); }
std::string jobGroup(std::string_view path) { return make(Table::JobGroup, path); }
std::string history(const JobRef& job) {
  return withIndex(make(Table::History, job.origin, job.id), job.index);
}
std::string recent(const JobRef& job) {
  return withIndex(make(Table::Recent, job.origin, job.id), job.index);
}
std::string endedOf(Table table, std::string_view user) { return make(table, user); }
std::string endedOf(Table table, std::string_view user, const JobRef& job) {
  return withIndex(make(table, user, job.origin, job.id), job.index);
}
std::string jobSet(JobSetId set, std::uint32_t version) {
  return make(Table::JobSet, set, version);
}
std::string cleanup(const CleanupTask& cleanup) {
  return make(Table::CleanupTask, cleanup.due, static_cast<std::uint8_t>(cleanup.kind),
              cleanup.key);
}
std::string cleanupsFrom(WallTime due) { return make(Table::CleanupTask, due); }

std::uint32_t indexIn(std::string_view key, std::string_view arrayKey) {
  std::uint32_t index = 0;
  for (const char byte : key.substr(arrayKey.size()))
    index = index << 8U | static_cast<unsigned char>(byte);
  return index;
}

std::string historyOfRecent(std::string_view recentKey) {
  return begin(Table::History).append(recentKey.substr(1));
}

std::string historyOfUsers(std::string_view usersKey) {
  constexpr std::string_view kEndOfText("\0\0", 2);
  const std::size_t end = usersKey.find(kEndOfText);
  return begin(Table::History)
      .append(end == std::string_view::npos ? "" : usersKey.substr(end + kEndOfText.size()));
}

}  // namespace ferry::keys
