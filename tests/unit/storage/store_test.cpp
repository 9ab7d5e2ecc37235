#include "storage/store.h"

#include <fcntl.h>

#include <algorithm>

#include "schema/logic/content.h"
#include "tests/unit/storage/store_fixture.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

TEST_F(StoreTest, ANewStoreIsEmptyAndPrivate) {
  store->load([](const LiveRecord&) { FAIL(); });
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(StoreTest, LoadsKindsInTheOrderOfTheVariantAndRecordsInTheOrderOfTheirKeys) {
  commit({Attempt{.key = keyOf("west", 1), .spec = anySpec()}, jobWithId(256), jobWithId(2),
          OutboxEntry{.peer = "west", .sequence = {256}},
          OutboxEntry{.peer = "west", .sequence = {3}}, PeerRecord{.cluster = "west"},
          Group{.name = "lab"}, Group{.name = "lab", .external = true}, Account{.name = "ann"},
          KnownName{"ann"}, Identity{.cluster = "east", .lastJobId = {1}},
          Identity{.cluster = "east", .lastJobId = {256}}});
  reopen();
  std::vector<std::size_t> kinds;
  store->load([&](const LiveRecord& record) { kinds.push_back(record.index()); });
  EXPECT_THAT(kinds, ElementsAre(0, 1, 2, 2, 3, 4, 5, 5, 6, 6, 7));
  EXPECT_THAT(jobIds(), ElementsAre(2, 256));
  EXPECT_EQ(loaded<OutboxEntry>().front().sequence, Sequence{3});
  EXPECT_EQ(loaded<Identity>().front().lastJobId, JobId{256});
}

TEST_F(StoreTest, AppliesDropsInOrder) {
  commit({jobWithId(1), jobWithId(2), Attempt{.key = keyOf("west", 1), .spec = anySpec()},
          OutboxEntry{.peer = "west", .sequence = {1}}});
  commit({DropJob{{1}}, DropJob{{2}}, jobWithId(2), jobWithId(3), DropJob{{3}},
          DropAttempt{keyOf("west", 1)}, DropOutboxEntry{"west", {1}}});
  EXPECT_THAT(jobIds(), ElementsAre(2));
  EXPECT_TRUE(loaded<Attempt>().empty());
  EXPECT_TRUE(loaded<OutboxEntry>().empty());
}

TEST_F(StoreTest, KeepsContentLargerThanAMemtable) {
  const std::string script = "\0\xff"s + std::string(5'000'000, 'x');
  const ContentHash hash = contentRefOf(script).hash;
  EXPECT_FALSE(store->hasContent(hash));
  commit({Content{hash, script}});
  reopen();
  EXPECT_TRUE(store->hasContent(hash));
  EXPECT_TRUE(store->findContent(hash) == script);
  commit({DropContent{hash}});
  EXPECT_FALSE(store->hasContent(hash));
  EXPECT_FALSE(store->findContent(hash));
}

TEST_F(StoreTest, ScansHistoryInTheOrderOfJobRef) {
  std::vector<JobRef> refs;
  for (const std::string& origin : {"a"s, ""s, "\xc3\xa9"s, "a\0"s, "ab"s, "a\1"s, "B"s}) {
    for (const std::uint64_t id : {1ULL << 63U, 256ULL, 255ULL}) {
      refs.push_back({origin, {id}});
      commit({ended(keyOf(origin, id))});
    }
  }
  std::sort(refs.begin(), refs.end());
  for (const bool recentOnly : {false, true}) {
    EXPECT_EQ(history({}, recentOnly), refs);
    EXPECT_EQ(history(refs[4], recentOnly), std::vector(refs.begin() + 5, refs.end()));
    int visits = 0;
    store->scanHistory({}, recentOnly, [&](const JobView&) { return ++visits < 2; });
    EXPECT_EQ(visits, 2);
  }
}

TEST_F(StoreTest, AnOwnJobIsUnlistedAndThenForgottenWithItsSubmission) {
  const Token token{1, 2, 3};
  const AttemptKey key = keyOf("", 5);
  const JobRef job{"", {5}};
  commit({StoredSubmission{{5}, token, {.command = "make"}}, ended(keyOf("", 5))});
  EXPECT_TRUE(store->isRecent(job));

  commit({finish(CleanupKind::Unlist, key)});
  EXPECT_FALSE(store->isRecent(job));
  EXPECT_THAT(history({}, true), IsEmpty());
  EXPECT_THAT(history({}, false), ElementsAre(job));
  EXPECT_EQ(store->findToken(token), JobId{5});
  EXPECT_EQ(store->findDetails({5}).value().command, "make");

  commit({finish(CleanupKind::Forget, key)});
  EXPECT_FALSE(store->findEnded(job));
  EXPECT_FALSE(store->findToken(token));
  EXPECT_FALSE(store->findDetails({5}));
}

TEST_F(StoreTest, ForgettingAReceivedJobSparesTheOwnJobOfThatNumber) {
  commit({StoredSubmission{.id = {5}}, ended(keyOf("west", 5))});
  commit({finish(CleanupKind::Forget, keyOf("west", 5))});
  EXPECT_FALSE(store->findEnded({"west", {5}}));
  EXPECT_FALSE(store->isRecent({"west", {5}}));
  EXPECT_TRUE(store->findDetails({5}));
}

TEST_F(StoreTest, AnEarlierAttemptsCleanupsSpareALaterEntryEvenInOneCommit) {
  const AttemptKey first = keyOf("west", 5);
  AttemptKey again = first;
  again.attempt = {2};
  AttemptKey afterWipe = first;
  afterWipe.epoch = {8};
  for (const AttemptKey& later : {again, afterWipe}) {
    commit({ended(first)});
    commit({ended(later), finish(CleanupKind::Unlist, first), finish(CleanupKind::Forget, first)});
    EXPECT_TRUE(store->isRecent({"west", {5}}));
    EXPECT_TRUE(store->findEnded({"west", {5}}));
  }
}

TEST_F(StoreTest, AnOwnJobThatEndedAgainIsSparedByItsFirstCleanups) {
  const auto endedAfter = [](std::uint32_t attempts) {
    AttemptKey key = keyOf("", 5);
    key.attempt = {attempts};
    return ended(key);
  };
  commit({StoredSubmission{.id = {5}}, endedAfter(0)});
  commit({endedAfter(1), finish(CleanupKind::Forget, endedAfter(0).job.lastAttempt)});
  EXPECT_TRUE(store->isRecent({"", {5}}));
  commit({finish(CleanupKind::Forget, endedAfter(1).job.lastAttempt)});
  EXPECT_FALSE(store->findEnded({"", {5}}));
  EXPECT_FALSE(store->findDetails({5}));
}

TEST_F(StoreTest, ARequeuedJobLeavesTheHistoryAndKeepsItsSubmission) {
  const Token token{9};
  commit({StoredSubmission{{5}, token}, ended(keyOf("", 5))});
  commit({DropHistory{{"", {5}}}, jobWithId(5)});
  EXPECT_THAT(history({}, false), IsEmpty());
  EXPECT_FALSE(store->isRecent({"", {5}}));
  commit({finish(CleanupKind::Forget, keyOf("", 5))});
  EXPECT_EQ(store->findToken(token), JobId{5});
  EXPECT_TRUE(store->findDetails({5}));
}

TEST_F(StoreTest, KeepsTheLatestRetentionOfEachContent) {
  const WallTime later(Millis(2));
  commit({Retention{{1}, WallTime(Millis(1))}, Retention{{2}, later}, Retention{{1}, later}});
  commit({DropRetention{{2}}});
  reopen();
  ASSERT_EQ(loaded<Retention>().size(), 1);
  EXPECT_EQ(loaded<Retention>().front().hash, ContentHash{1});
  EXPECT_EQ(loaded<Retention>().front().until, later);
}

TEST_F(StoreTest, ScansCleanupsByTimeAndOtherKindsLeaveHistoryAlone) {
  const auto cleanup = [](int due, CleanupKind kind) {
    return CleanupTask{.due = WallTime(Millis(due)), .kind = kind, .key = keyOf("west", 5)};
  };
  const auto dueFrom = [&](WallTime from) {
    std::vector<std::int64_t> times;
    store->scanCleanups(from, [&](const CleanupTask& found) {
      times.push_back(found.due.time_since_epoch().count());
      return true;
    });
    return times;
  };
  commit({ended(keyOf("west", 5)), cleanup(300, CleanupKind::Forget),
          cleanup(2, CleanupKind::Unlist), cleanup(2, CleanupKind::RemoveScratch),
          cleanup(1, CleanupKind::RemoveKeptOutput)});
  EXPECT_THAT(dueFrom(WallTime::min()), ElementsAre(1, 2, 2, 300));
  commit({FinishCleanup{cleanup(2, CleanupKind::RemoveScratch)}});
  EXPECT_THAT(dueFrom(WallTime(Millis(2))), ElementsAre(2, 300));
  EXPECT_TRUE(store->isRecent({"west", {5}}));
}

TEST_F(StoreTest, RefusesASecondOpenAndCarriesOn) {
  EXPECT_THAT([&] { Store{folder}; }, ThrowsMessage<StoreError>(HasSubstr("another gateway")));
  commit({jobWithId(1)});
  reopen();
  EXPECT_THAT(jobIds(), ElementsAre(1));
}

TEST_F(StoreTest, RefusesANewerFormat) {
  overwriteBehindItsBack(keys::begin(keys::Table::Version), "999");
  EXPECT_THAT([&] { reopen(); }, ThrowsMessage<StoreError>(HasSubstr("in format 999")));
}

TEST_F(StoreTest, RefusesAFormatThatWasNeverReleased) {
  overwriteBehindItsBack(keys::begin(keys::Table::Version), "2");
  EXPECT_THAT([&] { reopen(); }, ThrowsMessage<StoreError>(HasSubstr("in format 2")));
}

TEST_F(StoreTest, ReportsADamagedRecord) {
  overwriteBehindItsBack(keys::job({1}), "not a job");
  reopen();
  EXPECT_THAT([&] { return jobIds(); }, ThrowsMessage<StoreError>(HasSubstr("damaged record")));
}

TEST_F(StoreTest, NamesAFolderThatCannotBeMade) {
  writeFile(dir / "file", "");
  EXPECT_THAT([&] { Store{dir / "file/store"}; },
              ThrowsMessage<StoreError>(HasSubstr("file/store: Not a directory")));
}

TEST_F(StoreTest, ChildrenInheritNoneOfItsDescriptors) {
  commit({jobWithId(1)});
  reopen();
  int seen = 0;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    std::error_code closedMeanwhile;
    const std::string target = fs::read_symlink(entry, closedMeanwhile);
    if (!target.starts_with(fs::canonical(folder).string())) continue;
    ++seen;
    EXPECT_NE(::fcntl(std::stoi(entry.path().filename()), F_GETFD) & FD_CLOEXEC, 0) << target;
  }
  EXPECT_GT(seen, 3);
}

}  // namespace
}  // namespace ferry::test
