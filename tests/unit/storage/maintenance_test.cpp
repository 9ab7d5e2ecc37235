// Damage, and the tools that find and mend it.
#include "storage/maintenance.h"

#include <fmt/core.h>

#include "schema/logic/content.h"
#include "schema/wire/codec.h"
#include "tests/unit/storage/store_fixture.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

std::string scriptOf(std::uint64_t id) { return fmt::format("echo secret-{}", id); }

Token tokenOf(std::uint64_t id) {
  return {1, static_cast<std::uint8_t>(id >> 8U), static_cast<std::uint8_t>(id)};
}

Job wholeJob(std::uint64_t id) {
  Job job = jobWithId(id);
  job.spec.token = tokenOf(id);
  job.spec.name = scriptOf(id);
  job.spec.script = contentRefOf(scriptOf(id));
  return job;
}

void flip(const std::string& file, std::size_t at, char bits = 0x10) {
  std::fstream bytes(file, std::ios::in | std::ios::out | std::ios::binary);
  const auto old = static_cast<char>(bytes.seekg(static_cast<std::streamoff>(at)).get());
  bytes.seekp(static_cast<std::streamoff>(at)).put(static_cast<char>(old ^ bits));
}

class Maintenance : public StoreTest {
 protected:
  std::vector<Change> nextSubmission() {
    const Job job = wholeJob(++lastId);
    return {Identity{"east", {7}, job.id}, job,
            StoredSubmission{job.id, job.spec.token, {.command = scriptOf(lastId)}},
            Content{job.spec.script->hash, scriptOf(lastId)}};
  }

  // A commit for each job, as a gateway would make it.
  void submit(int count) {
    for (int made = 0; made < count; ++made) commit(nextSubmission());
  }

  // Three jobs in a table, and three in the log.
  void fillAndClose() {
    submit(3);
    reopen();
    submit(3);
    store.reset();
  }

  bool isRefused() {
    try {
      reopen();
    } catch (const StoreDamaged&) {
      return true;
    }
    return false;
  }

  std::vector<std::string> problems(const std::string& where) {
    std::vector<std::string> found;
    const Verified verified = verifyStore(where, [&](const auto& text) { found.push_back(text); });
    EXPECT_EQ(verified.problems, found.size());
    return found;
  }

  // Returns what it said, and leaves the new store open.
  std::vector<std::string> salvage() {
    store.reset();
    EXPECT_THAT(problems(folder), Not(IsEmpty()));
    std::vector<std::string> said;
    const auto aside =
        salvageStore(folder, "east", [&](const auto& text) { said.push_back(text); });
    EXPECT_THAT(problems(aside.value()), Not(IsEmpty()));
    EXPECT_THAT(problems(folder), IsEmpty());
    reopen();
    EXPECT_TRUE(loaded<Identity>().at(0).restored);
    return said;
  }

  std::string dump(Commands commands) {
    store.reset();
    std::string lines;
    const LineSink add = [&](const std::string& line) { lines += line + '\n'; };
    dumpStore(folder, commands, add, add);
    return lines;
  }

  std::uint64_t lastId = 0;
  std::string backup = dir / "backup";
};

TEST_F(Maintenance, NoChangedByteOfTheLogIsPassedOver) {
  submit(1);
  const std::size_t middle = fs::file_size(fileNamed(".log"));
  submit(1);
  const std::size_t last = fs::file_size(fileNamed(".log"));
  submit(1);
  store.reset();
  const std::string log = fileNamed(".log");
  std::vector<std::size_t> places{middle + 100, last + 100, fs::file_size(log) - 1};
  // A record starts with its checksum, its length and its type.
  for (std::size_t byte = 0; byte < 7; ++byte)
    places.insert(places.end(), {middle + byte, last + byte});
  for (const std::size_t at : places) {
    for (const char bits : {'\x01', '\x04', '\x40'}) {
      flip(log, at, bits);
      ASSERT_TRUE(isRefused()) << at << " ^ " << int{bits};
      flip(log, at, bits);
    }
  }
  reopen();
  EXPECT_THAT(jobIds(), ElementsAre(1, 2, 3));
}

TEST_F(Maintenance, AShortenedOrZeroedLogIsRefused) {
  fillAndClose();
  const std::string log = fileNamed(".log");
  const std::size_t size = fs::file_size(log);
  for (const std::size_t kept : {size - 10, size / 3, std::size_t{0}}) {
    fs::resize_file(log, kept);
    EXPECT_TRUE(isRefused()) << kept;
    fs::resize_file(log, size);
    EXPECT_TRUE(isRefused()) << kept;
  }
}

TEST_F(Maintenance, ACommitThatIsMissingFromTheMiddleOfTheLogIsNoticed) {
  submit(1);
  const std::string log = fileNamed(".log");
  const std::size_t from = fs::file_size(log);
  submit(1);
  const std::size_t size = fs::file_size(log) - from;
  submit(1);
  store.reset();
  writeFile(log, readFile(log).erase(from, size));
  EXPECT_TRUE(isRefused());
}

TEST_F(Maintenance, ACommitThatACrashToreIsDropped) {
  submit(2);
  const std::string mark = readFile(folder + "/WATERMARK");
  submit(1);
  store.reset();
  writeFile(folder + "/WATERMARK", mark);
  fs::resize_file(fileNamed(".log"), fs::file_size(fileNamed(".log")) - 10);
  reopen();
  EXPECT_THAT(jobIds(), ElementsAre(1, 2));
}

TEST_F(Maintenance, AStoreWhoseMakingWasCutShortIsMadeAgain) {
  store.reset();
  fs::remove_all(folder);
  for (const char* name : {"/UNFINISHED", "/LOCK", "/MANIFEST-000001"})
    writeFile(folder + name, "");
  reopen();
  submit(1);
  store.reset();
  fs::remove(folder + "/CURRENT");
  EXPECT_TRUE(isRefused());
}

TEST_F(Maintenance, AManifestThatLostItsEndLosesNoJob) {
  fillAndClose();
  const std::string manifest = fileNamed("MANIFEST");
  fs::rename(folder, dir / "whole");
  int refusals = 0;
  for (auto size = fs::file_size(dir / "whole" / fs::path(manifest).filename()); size > 20;) {
    fs::copy(dir / "whole", folder);
    fs::resize_file(manifest, size -= 20);
    if (isRefused()) {
      ++refusals;
      salvage();
    }
    EXPECT_THAT(jobIds(), ElementsAre(1, 2, 3, 4, 5, 6)) << size;
    store.reset();
    fs::remove_all(folder);
  }
  EXPECT_GT(refusals, 0);
}

class MissingFile
    : public Maintenance,
      public testing::WithParamInterface<std::pair<std::string, std::vector<std::uint64_t>>> {};

INSTANTIATE_TEST_SUITE_P(, MissingFile,
                         testing::ValuesIn(std::vector<MissingFile::ParamType>{
                             {"log", {1, 2, 3}},
                             {"sst", {4, 5, 6}},
                             {"CURRENT", {1, 2, 3, 4, 5, 6}},
                             {"MANIFEST", {1, 2, 3, 4, 5, 6}}}),
                         [](const auto& missing) { return missing.param.first; });

TEST_P(MissingFile, IsRefusedEveryTimeAndTheRestIsSalvaged) {
  fillAndClose();
  fs::remove(fileNamed(GetParam().first));
  EXPECT_TRUE(isRefused());
  EXPECT_TRUE(isRefused());
  salvage();
  EXPECT_EQ(jobIds(), GetParam().second);
  EXPECT_EQ(loaded<Identity>().at(0).lastJobId, JobId{6});
}

TEST_F(Maintenance, SalvageKeepsTheJobsAroundADamagedBlockOfATable) {
  // In one commit, since commits that take over a second together may be split between two tables.
  std::vector<Change> all;
  while (lastId < 600) std::ranges::move(nextSubmission(), std::back_inserter(all));
  commit(all);
  reopen();
  store.reset();
  flip(fileNamed(".sst"), fs::file_size(fileNamed(".sst")) / 2);
  EXPECT_THAT(salvage(),
              AllOf(Contains(HasSubstr("the records between")), Contains(HasSubstr("it is lost"))));
  EXPECT_GT(jobIds().size(), 570);
  EXPECT_LT(jobIds().size(), 600);
}

TEST_F(Maintenance, SalvageKeepsWhatTheLogHasWhicheverBlockOfATableIsDamaged) {
  submit(40);
  reopen();
  submit(3);
  store.reset();
  const std::string table = fileNamed(".sst");
  fs::rename(folder, dir / "whole");
  const auto size = fs::file_size(dir / "whole" / fs::path(table).filename());
  for (std::size_t at = 100; at < size; at += size / 16) {
    fs::copy(dir / "whole", folder);
    flip(table, at);
    if (!problems(folder).empty()) {
      salvage();
      EXPECT_THAT(jobIds(), testing::IsSupersetOf({41U, 42U, 43U})) << at;
    }
    store.reset();
    fs::remove_all(folder);
  }
}

TEST_F(Maintenance, SalvageNamesATableThatItHasToLeaveOut) {
  fillAndClose();
  const fs::path table = fileNamed(".sst");
  flip(table, 20);
  fs::remove(folder + "/CURRENT");
  EXPECT_THAT(salvage(), AllOf(Contains(HasSubstr(table.filename().string() + " is damaged")),
                               Contains("3 unfinished jobs and 0 ended ones are kept")));
}

TEST_F(Maintenance, SalvageReplacesNoFolderThatIsNotAStore) {
  const std::string logs = dir / "logs";
  fs::create_directory(logs);
  const auto salvageLogs = [&] { salvageStore(logs, "east", [](const auto&) {}); };
  writeFile(logs + "/ferryd.log", "text");
  EXPECT_THAT(salvageLogs, ThrowsMessage<StoreError>(HasSubstr("there is no store")));
  writeFile(logs + "/20260101.log", "text");
  EXPECT_THAT(salvageLogs, ThrowsMessage<StoreError>(HasSubstr("holds ferryd.log")));
  EXPECT_EQ(std::distance(fs::directory_iterator(logs), {}), 2);
}

TEST_F(Maintenance, OneRestoreAfterAnotherGivesNoIdAgain) {
  submit(1);
  std::ignore = store->backUp({backup});
  submit(2);
  store.reset();
  restoreStore(backup, folder, "east");
  restoreStore(backup, folder, "east");
  reopen();
  EXPECT_EQ(loaded<Identity>().at(0).lastJobId, JobId{3});
}

TEST_F(Maintenance, RestoreReplacesANewerFormatButNotAnotherClustersStore) {
  submit(1);
  std::ignore = store->backUp({backup});
  commit({Identity{"west", {7}}});
  store.reset();
  EXPECT_THAT([&] { restoreStore(backup, folder, "east"); },
              ThrowsMessage<StoreError>(HasSubstr("cluster <west>")));
  overwriteBehindItsBack(keys::begin(keys::Table::Version), "999");
  EXPECT_TRUE(restoreStore(backup, folder, "east"));
}

TEST_F(Maintenance, SalvageKeepsTheCommitsInLaterBlocksOfTheLog) {
  submit(100);
  store.reset();
  flip(fileNamed(".log"), 20'000);
  salvage();
  EXPECT_THAT(jobIds(), AllOf(Contains(1), Contains(100)));
}

TEST_F(Maintenance, SalvageListsJobsUnderTheirNamesAgain) {
  std::vector<Change> changes = nextSubmission();
  std::get<Job>(changes[1]).spec.named = true;
  commit(changes);
  ASSERT_THAT(store->findNamed({"ann", scriptOf(1)}, false, NameScope::Listed, 10), IsEmpty());
  submit(100);
  store.reset();
  flip(fileNamed(".log"), 20'000);
  salvage();
  EXPECT_THAT(store->findNamed({"ann", scriptOf(1)}, false, NameScope::Listed, 10),
              ElementsAre(JobId{1}));
}

TEST_F(Maintenance, SalvageMendsTheIndexesOfEndedJobsByUser) {
  const AddHistory job = ended(keyOf("west", 5));
  commit({Identity{"east", {7}}, job});
  const std::string stray = keys::endedOf(keys::Table::HistoryOfUser, "bob", job.job.ref);
  overwriteBehindItsBack(stray, "");
  overwriteBehindItsBack(keys::endedOf(keys::Table::RecentOfUser, job.job), std::nullopt);
  EXPECT_THAT(problems(folder),
              ElementsAre(AllOf(HasSubstr("recentOfUser"), HasSubstr("is missing")),
                          AllOf(HasSubstr("historyOfUser"), HasSubstr("marks nothing"))));
  salvage();
  EXPECT_THAT(historyOf({"ann"}, {}, true), ElementsAre(job.job.ref));
  EXPECT_THAT(historyOf({"bob"}, {}, false), IsEmpty());
}

TEST_F(Maintenance, AJobWhoseDependencyHasLostItsJobsNeitherStartsNorEnds) {
  std::vector<Change> changes = nextSubmission();
  std::get<Job>(changes[1]).gate = std::make_shared<StartCondition>(
      StartCondition{{{.set = {3}, .setVersion = 1}, {ConditionTest::Not}}, true});
  changes.insert(changes.end(), {JobSetVersion{{3}, 0, {{{8}}}}, JobSetVersion{{3}, 1, {{{9}}}}});
  commit(changes);
  store.reset();
  EXPECT_THAT(problems(folder), IsEmpty());
  overwriteBehindItsBack(keys::jobSet({3}, 0), std::nullopt);
  EXPECT_THAT(salvage(), Contains(HasSubstr("job 1 of ann has lost the jobs that it depends on")));
  EXPECT_THAT(loaded<JobSetVersion>(), IsEmpty());
  const StartCondition gate = *loaded<Job>().at(0).gate;
  EXPECT_FALSE(gate.killsOrphan);
  ASSERT_EQ(gate.condition.size(), 1);
  EXPECT_THAT(gate.condition[0].jobs, ElementsAre(JobRef()));
}

TEST_F(Maintenance, SalvageGivesNoIdAgainThatWasLostInTheMiddleOfTheLog) {
  submit(3);
  const std::size_t third = fs::file_size(fileNamed(".log")) - 1;
  for (int n = 0; n < 3; ++n) commit({Account{.name = "ann", .home = std::string(30'000, 'x')}});
  store.reset();
  flip(fileNamed(".log"), third);
  EXPECT_THAT(salvage(), Contains(HasSubstr("ids 3 to 3 were given")));
  EXPECT_THAT(jobIds(), ElementsAre(1, 2));
  EXPECT_EQ(loaded<Identity>().at(0).lastJobId, JobId{3});
}

TEST_F(Maintenance, SalvageLeavesASoundStoreAndRefusesAnotherClusters) {
  fillAndClose();
  EXPECT_FALSE(salvageStore(folder, "east", [](const auto& text) { FAIL() << text; }));
  fs::remove(folder + "/CURRENT");
  EXPECT_THAT([&] { salvageStore(folder, "west", [](const auto&) {}); },
              ThrowsMessage<StoreError>(HasSubstr("cluster <east>")));
  EXPECT_EQ(std::distance(fs::directory_iterator(dir / "state"), {}), 1);
}

TEST_F(Maintenance, NoToolTouchesANewerFormatOrAStoreInUse) {
  const LineSink ignore = [](const auto&) {};
  submit(1);
  std::ignore = store->backUp({backup});
  EXPECT_THROW(verifyStore(folder, ignore), StoreInUse);
  EXPECT_THROW(salvageStore(folder, "east", ignore), StoreInUse);
  EXPECT_THROW(restoreStore(backup, folder, "east"), StoreInUse);
  overwriteBehindItsBack(keys::begin(keys::Table::Version), "999");
  const auto refuses = ThrowsMessage<StoreError>(HasSubstr("in format 999"));
  EXPECT_THAT([&] { verifyStore(folder, ignore); }, refuses);
  EXPECT_THAT([&] { dump(Commands::Hidden); }, refuses);
  fs::remove(folder + "/CURRENT");
  EXPECT_THAT([&] { salvageStore(folder, "east", ignore); }, refuses);
}

TEST_F(Maintenance, BrokenReferencesAreNamedAndMended) {
  submit(7);
  Job placed = wholeJob(6);
  placed.placement = std::make_shared<Placement>(Placement{keyOf("east", 6), "east"});
  Job abroad = wholeJob(7);
  abroad.placement = std::make_shared<Placement>(Placement{keyOf("east", 7), "north"});
  commit({Identity{"east", {7}, {5}}, Account{.name = "ann"}, placed, abroad, ended(keyOf("", 5)),
          Attempt{.key = keyOf("east", 9), .spec = anySpec()},
          DropContent{wholeJob(1).spec.script->hash}, DropContent{abroad.spec.script->hash},
          PeerRecord{.cluster = "west", .queued = {2}}, OutboxEntry{"west", {2}}});
  overwriteBehindItsBack(keys::submission({2}), std::nullopt);
  overwriteBehindItsBack(keys::token(tokenOf(3)), std::nullopt);
  overwriteBehindItsBack(keys::job({4}), encode(wholeJob(3)));
  const std::vector<std::string> found = problems(folder);
  for (const char* words :
       {"job 1 of ann has no script", "job 2 of ann has no submission", "token 010003",
        "job 4 cannot be read", "job 5 of ann is both", "job 6 of ann was placed here",
        "job 7 is past the last id", "9.0.1 belongs to no job", "the outbox for west"}) {
    EXPECT_THAT(found, Contains(HasSubstr(words)));
  }
  salvage();
  EXPECT_THAT(jobIds(), ElementsAre(3, 6, 7));
  EXPECT_TRUE(loaded<Job>().back().adopted);
  EXPECT_EQ(store->findToken(tokenOf(3)), JobId{3});
  EXPECT_FALSE(store->findToken(tokenOf(1)));
  ASSERT_EQ(loaded<Attempt>().size(), 1);
  EXPECT_TRUE(loaded<Attempt>().front().prepared);
  EXPECT_EQ(loaded<PeerRecord>().size(), 2);
  EXPECT_TRUE(loaded<OutboxEntry>().empty());
}

TEST_F(Maintenance, SalvageGoesOnAfterTheIdsThatAnArrayReserves) {
  std::vector<Change> changes = nextSubmission();
  for (Change& change : changes) {
    auto* submission = std::get_if<StoredSubmission>(&change);
    if (submission == nullptr) continue;
    submission->details.indexes = {{1, 9}};
    submission->details.slurm = SlurmRequest();
  }
  commit(changes);
  EXPECT_EQ(store->findSubmissionBefore({5}).value().id, JobId{1});
  EXPECT_FALSE(store->findSubmissionBefore({1}));
  store.reset();
  EXPECT_THAT(salvage(), Contains(HasSubstr("job 10 is past the last id")));
  EXPECT_EQ(loaded<Identity>().at(0).lastJobId, JobId{10});
}

TEST_F(Maintenance, ABackupIsPrivateSharesNoFileAndIsMadeOnceForAToken) {
  submit(3);
  reopen();
  const std::uint64_t bytes = store->backUp({backup + "/", {1}});
  submit(1);
  EXPECT_EQ(store->backUp({backup, {1}}), bytes);
  EXPECT_EQ(fs::status(backup).permissions(), fs::perms::owner_all);
  for (const auto& file : fs::directory_iterator(backup)) EXPECT_EQ(file.hard_link_count(), 1);
  store.reset();
  const std::string aside = restoreStore(backup, folder, "east").value();
  reopen();
  EXPECT_THAT(jobIds(), ElementsAre(1, 2, 3));
  EXPECT_TRUE(loaded<Identity>().at(0).restored);
  EXPECT_EQ(loaded<Identity>().at(0).lastJobId, JobId{4});
  folder = aside;
  reopen();
  EXPECT_THAT(jobIds(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Maintenance, ABackupOverwritesNothingAndLeavesNothingIfItFails) {
  std::ignore = store->backUp({backup, {1}});
  fs::create_symlink("nowhere", dir / "link");
  for (const auto& [place, words] :
       std::vector<std::pair<std::string, std::string>>{{backup, "exists already"},
                                                        {dir / "link", "exists already"},
                                                        {dir / "no/such", "there is no folder"},
                                                        {folder + "/copy", "inside the store"},
                                                        {"relative", "absolute"}}) {
    const BackupOrder order{place, {2}};
    EXPECT_THAT([&] { return store->backUp(order); }, ThrowsMessage<StoreError>(HasSubstr(words)));
  }
  const BackupOrder tooBig{dir / "big", {2}, std::uint64_t{1} << 60U};
  EXPECT_THAT([&] { return store->backUp(tooBig); },
              ThrowsMessage<StoreError>(HasSubstr("MIN_FREE_MB")));
  EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 3);
}

TEST_F(Maintenance, RestoreRefusesADamagedOrForeignBackupAndChangesNothing) {
  fillAndClose();
  backUpStore(folder, {backup});
  EXPECT_THAT([&] { restoreStore(backup, folder, "west"); },
              ThrowsMessage<StoreError>(HasSubstr("cluster <east>")));
  EXPECT_THAT([&] { restoreStore(dir.path(), folder, "east"); },
              ThrowsMessage<StoreError>(HasSubstr("there is no store")));
  for (const auto& file : fs::directory_iterator(backup)) {
    if (file.path().extension() == ".sst") flip(file.path(), 20);
  }
  EXPECT_THAT([&] { restoreStore(backup, folder, "east"); },
              ThrowsMessage<StoreError>(HasSubstr("is damaged")));
  EXPECT_EQ(std::distance(fs::directory_iterator(dir / "state"), {}), 1);
  reopen();
  EXPECT_FALSE(loaded<Identity>().at(0).restored);
}

TEST_F(Maintenance, DumpHidesScriptsUnlessAskedAndCarriesAnyBytes) {
  submit(1);
  commit({Account{.name = "a\"\\\n\0\xc3\xa9\xc2\x9b"s, .home = "\xff"}});
  overwriteBehindItsBack(keys::job({2}), "rubbish");
  EXPECT_THAT(
      dump(Commands::Hidden),
      AllOf(Not(HasSubstr("secret")), HasSubstr(R"("value":{"size":13}})"),
            HasSubstr(R"("name":"a\"\\\n\u0000\u00e9\u009b")"), HasSubstr(R"("home":{"hex":"ff"})"),
            HasSubstr(R"({"kind":"job","key":"4a0000000000000002","damaged":)")));
  EXPECT_THAT(dump(Commands::Shown), AllOf(HasSubstr(R"("bytes":"echo secret-1")"),
                                           HasSubstr(R"("command":"echo secret-1")")));
}

}  // namespace
}  // namespace ferry::test
