#include "gateway/daemon/clients/listing.h"

#include <gtest/gtest.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/perf_level.h>

#include "tests/support/temp_dir.h"

namespace ferry::test {
namespace {

TEST(Listing, ReadsNoEndedJobOfAnotherUser) {
  const TempDir dir;
  Store store(dir / "store");
  std::vector<Change> changes;
  for (std::uint64_t id = 1; id <= 2000; ++id) {
    const JobClass jobClass{.user = id == 1500 ? "ann" : "bob"};
    changes.emplace_back(
        AddHistory{{.ref = {"", {id}},
                    .spec = {.jobClass = std::make_shared<JobClass>(jobClass), .name = "make"},
                    .state = JobState::Done}});
  }
  store.commit(changes);
  rocksdb::SetPerfLevel(rocksdb::PerfLevel::kEnableCount);
  for (const ListScope reach : {ListScope::Recent, ListScope::History}) {
    for (const JobFilter& filter : {JobFilter{}, {.name = "ma*"}, {.states = {JobState::Done}}}) {
      rocksdb::PerfContext& counted = *rocksdb::get_perf_context();
      counted.Reset();
      const JobPage page = completePage(
          {.query = {.reach = reach},
           .selection = {.caller = "ann", .users = Store::Users{"ann"}, .filter = filter}},
          store);
      ASSERT_EQ(page.jobs.size(), 1U);
      EXPECT_EQ(page.jobs[0].ref.id, JobId{1500});
      EXPECT_FALSE(page.next);
      EXPECT_GT(counted.get_read_bytes, 0U);
      EXPECT_LT(counted.get_read_bytes + counted.iter_read_bytes, 4096U);
    }
  }
}

}  // namespace
}  // namespace ferry::test
