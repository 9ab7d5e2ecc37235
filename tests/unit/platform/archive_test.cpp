#include "platform/files/archive.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/temp_dir.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

class Archives : public testing::Test {
 protected:
  Archives() {
    for (const char* folder : {"from", "to", "outside"}) fs::create_directory(dir / folder);
  }

  static std::string entry(char kind, std::string_view name, std::string_view target = "",
                           std::string_view bytes = "") {
    return fmt::format("{} 420 0 0 {} {} {}\n{}{}{}", kind, bytes.size(), name.size(),
                       target.size(), name, target, bytes);
  }

  TempDir dir;
};

TEST_F(Archives, ArriveWholeHoweverTheyAreCutIntoChunks) {
  fs::create_directories(dir / "from/a/b");
  writeFile(dir / "from/a/b/text", "line\nline\n");
  writeFile(dir / "from/empty", "");
  fs::create_symlink("a/b", dir / "from/link");
  const ArchiveReader reader(dir / "from", [] {});
  for (const std::size_t step : {1U, 7U, 4096U}) {
    const std::string folder = dir / fmt::format("to/{}", step);
    fs::create_directory(folder);
    ArchiveWriter writer(folder, 5);
    for (std::uint64_t offset = 0; offset < reader.size(); offset += step)
      writer.add(reader.read(offset, step));
    writer.finish();
    EXPECT_EQ(readFile(folder + "/link/text"), "line\nline\n");
    EXPECT_TRUE(fs::is_empty(folder + "/empty"));
    EXPECT_EQ(writer.files(), 3U);
  }
}

TEST_F(Archives, NeverLeadOutOfTheirFolder) {
  const std::string absolute = dir / "outside/x";
  for (const std::string& name :
       {std::string("../outside/x"), absolute, std::string("a/../../outside/x"), std::string("."),
        std::string("a/"), std::string()}) {
    EXPECT_THROW(ArchiveWriter(dir / "to", 9).add(entry('f', name, "", "data")), std::runtime_error)
        << name;
  }
  ArchiveWriter writer(dir / "to", 9);
  writer.add(entry('l', "door", "../outside") + entry('f', "door/x", "", "data") +
             entry('l', "file", absolute) + entry('f', "file", "", "data") + entry('d', "door"));
  EXPECT_THAT(writer.skipped(), testing::ElementsAre("door/x", "file", "door"));
  EXPECT_TRUE(fs::is_empty(dir / "outside"));
}

TEST_F(Archives, ThatAreDamagedOrCutShortLeaveNoPartOfAFile) {
  const std::string whole = entry('f', "name", "", "data");
  {
    ArchiveWriter writer(dir / "to", 9);
    writer.add(whole.substr(0, whole.size() - 1));
    EXPECT_THROW(writer.finish(), std::runtime_error);
  }
  EXPECT_THROW(ArchiveWriter(dir / "to", 9).add(std::string(200, 'x')), std::runtime_error);
  EXPECT_THROW(ArchiveWriter(dir / "to", 0).add(whole), std::length_error);
  EXPECT_TRUE(fs::is_empty(dir / "to"));
}

}  // namespace
}  // namespace ferry::test
