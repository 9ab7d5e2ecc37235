#include "storage/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "platform/text.h"
#include "schema/logic/content.h"
#include "storage/database.h"

namespace ferry {
namespace {

using keys::Table;

struct Kind {
  Table table;
  std::string_view name;
  bool (*fits)(std::string_view key, std::string_view value);
  std::string (*show)(std::string_view value, Commands commands);
};

template <class Record>
constexpr Kind messages(Table table, std::string_view name) {
  return {table, name,
          [](std::string_view key, std::string_view value) {
            return keys::of(decode<Record>(value)) == key;
          },
          messageToJson<Record>};
}

constexpr Kind numbers(Table table, std::string_view name) {
  return {table, name,
          [](std::string_view /*key*/, std::string_view value) {
            return wholeNumber(value).has_value();
          },
          [](std::string_view value, Commands /*commands*/) {
            return std::to_string(*wholeNumber(value));
          }};
}

constexpr Kind marks(Table table, std::string_view name) {
  return {table, name,
          [](std::string_view /*key*/, std::string_view value) { return value.empty(); },
          [](std::string_view /*value*/, Commands /*commands*/) { return std::string("true"); }};
}

bool fitsContent(std::string_view key, std::string_view value) {
  return keys::content(contentRefOf(value).hash) == key;
}

std::string showContent(std::string_view value, Commands commands) {
  const std::string bytes = commands == Commands::Shown ? R"(,"bytes":)" + bytesToJson(value) : "";
  return fmt::format(R"({{"size":{}{}}})", value.size(), bytes);
}

const Kind* kindOf(std::string_view key) {
  static constexpr std::array kKinds{
      numbers(Table::Version, "version"),
      messages<Identity>(Table::Identity, "identity"),
      messages<Account>(Table::Account, "account"),
      messages<Group>(Table::Group, "group"),
      messages<KnownName>(Table::KnownName, "known name"),
      messages<PeerRecord>(Table::Peer, "peer"),
      messages<OutboxEntry>(Table::Outbox, "outbox"),
      messages<Job>(Table::Job, "job"),
      messages<Attempt>(Table::Attempt, "attempt"),
      messages<StoredSubmission>(Table::StoredSubmission, "submission"),
      numbers(Table::Token, "token"),
      numbers(Table::Name, "name"),
      numbers(Table::LatestOfName, "latestOfName"),
      Kind{Table::Content, "content", fitsContent, showContent},
      marks(Table::KnownContent, "knownContent"),
      messages<Retention>(Table::Retention, "retention"),
      messages<PastUse>(Table::PastUse, "pastUse"),
      messages<ConfigEdit>(Table::Edit, "edit"),
      messages<Reservation>(Table::Reservation, "reservation"),
      messages<JobGroup>(Table::JobGroup, "jobGroup"),
      messages<AccessToken>(Table::AccessToken, "accessToken"),
      messages<StateChanges>(Table::StateChanges, "stateChanges"),
      messages<JobView>(Table::History, "history"),
      marks(Table::Recent, "recent"),
      marks(Table::HistoryOfUser, "historyOfUser"),
      marks(Table::RecentOfUser, "recentOfUser"),
      messages<JobSetVersion>(Table::JobSet, "jobSet"),
      messages<CleanupTask>(Table::CleanupTask, "chore"),
  };
  const auto* found = std::ranges::find_if(
      kKinds, [&](const Kind& kind) { return key.starts_with(static_cast<char>(kind.table)); });
  return found == kKinds.end() ? nullptr : found;
}

}  // namespace

std::string whyUnreadable(std::string_view key, std::string_view value) try {
  const Kind* kind = kindOf(key);
  if (kind == nullptr) return "no table has such a key";
  return kind->fits(key, value) ? "" : "its value does not fit its key";
} catch (const DecodeError& error) {
  return error.what();
}

std::string describeKey(std::string_view key) {
  const Kind* kind = kindOf(key);
  if (kind == nullptr) return "key " + toHex(key);
  const std::string_view fields = key.substr(1);
  if (fields.empty()) return std::string(kind->name);
  if ((kind->table != Table::Job && kind->table != Table::StoredSubmission) ||
      fields.size() != sizeof(JobId)) {
    return fmt::format("{} {}", kind->name, toHex(fields));
  }
  std::uint64_t id = 0;
  for (const char byte : fields) id = id << 8U | static_cast<unsigned char>(byte);
  return fmt::format("{} {}", kind->name, id);
}

std::string recordToJson(std::string_view key, std::string_view value, Commands commands) {
  const Kind* kind = kindOf(key);
  const std::string problem = whyUnreadable(key, value);
  return fmt::format(R"({{"kind":"{}","key":"{}","{}":{}}})",
                     kind == nullptr ? "unknown" : kind->name, toHex(key),
                     problem.empty() ? "value" : "damaged",
                     problem.empty() ? kind->show(value, commands) : bytesToJson(problem));
}

}  // namespace ferry
