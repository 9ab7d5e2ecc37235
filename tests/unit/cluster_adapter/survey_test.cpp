#include "cluster_adapter/survey.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SurveyTest : public DriverTest {
 protected:
  TestJob prepared(const std::string& origin = "east") {
    TestJob job = makeJob("true");
    job.manifest.key.origin = origin;
    order(job, OrderKind::Prepare);
    return job;
  }

  Survey survey(const std::function<bool(const AttemptKey&)>& isKnown) {
    return surveySpool(settings, {"east", [this](Uid) { return named; }, isKnown});
  }

  std::optional<Account> named = account;
};

TEST_F(SurveyTest, FindsTheOriginsUnknownAttemptsUnderTheFoldersOwner) {
  const TestJob known = prepared();
  const TestJob stray = prepared();
  prepared("east.side");
  prepared("north");
  named->name = "owner";
  const Survey found = survey([&](const AttemptKey& key) { return key == known.key(); });
  EXPECT_THAT(found.problems, IsEmpty());
  ASSERT_EQ(found.strays.size(), 1);
  EXPECT_EQ(found.strays[0].key, stray.key());
  EXPECT_EQ(found.strays[0].account, *named);
}

TEST_F(SurveyTest, PassesOverRenamedFoldersAndPipesAmongThousandsOfNames) {
  const TestJob renamed = prepared();
  const TestJob piped = prepared();
  const TestJob stray = prepared();
  AttemptKey other = renamed.key();
  other.attempt = {9};
  fs::rename(spool().attempt(renamed.key()), spool().attempt(other));
  const std::string manifest = spool().attempt(piped.key()) + "/sheet";
  fs::remove(manifest);
  ASSERT_EQ(::mkfifo(manifest.c_str(), 0666), 0);
  for (int n = 0; n < 2500; ++n) writeFile(spool().root + "/east.-" + std::to_string(n), "");
  const Survey found = survey([](const AttemptKey&) { return false; });
  EXPECT_THAT(found.problems, ElementsAre(HasSubstr("has no sheet of its own")));
  ASSERT_EQ(found.strays.size(), 1);
  EXPECT_EQ(found.strays[0].key, stray.key());
}

TEST_F(SurveyTest, SaysWhoseFolderItCouldNotLookThrough) {
  prepared();
  const auto unknown = [](const AttemptKey&) { return false; };
  settings.patience = Millis(300);
  settings.helperProgram = dir / "hangs";
  writeFile(settings.helperProgram, "#!/bin/sh\nexec cat <&3\n");
  fs::permissions(settings.helperProgram, fs::perms::owner_all);
  EXPECT_THAT(survey(unknown).problems, ElementsAre(HasSubstr(spool().root)));
  named.reset();
  EXPECT_THAT(survey(unknown).problems, ElementsAre(HasSubstr("no account has that uid")));
}

}  // namespace
}  // namespace ferry::test
