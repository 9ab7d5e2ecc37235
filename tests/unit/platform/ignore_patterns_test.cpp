// The patterns of a workspace mean what they mean to git, which these tests ask.
#include "platform/files/ignore_patterns.h"

#include <gmock/gmock.h>

#include <random>

#include "platform/child_process.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {
namespace {

std::string randomPatterns(int seed) {
  std::mt19937 random(static_cast<unsigned>(seed));
  const std::vector<std::string> parts{"a",     "b",    "*",   "**",   "?",   "*.o",
                                       "[a-b]", "[!a]", "a.o", "\\#c", "d\\ "};
  const auto oneIn = [&](unsigned count) { return random() % count == 0; };
  std::string text;
  do {
    text +=
        std::string(oneIn(4) ? "!" : "") + (oneIn(3) ? "/" : "") + parts[random() % parts.size()];
    while (oneIn(3)) text += '/' + parts[random() % parts.size()];
    text += std::string(oneIn(4) ? "/" : "") + (oneIn(8) ? "  \n\n#a\n" : "\n");
  } while (!oneIn(3));
  return text;
}

TEST(IgnorePatterns, LeaveOutWhatGitLeavesOut) {
  constexpr int kCases = 300;
  constexpr int kPatienceMillis = 60'000;
  std::vector<std::string> files;  // In git's order.
  for (const char* folder : {"", "a/", "a/a/", "a/b/", "a/b/a/", "b/"}) {
    for (const char* name : {"#c", "a.o", "c", "d "}) files.push_back(std::string(folder) + name);
  }
  std::ranges::sort(files);
  const TempDir dir;
  for (const std::string& file : files) writeFile(dir / ("tree/" + file), "");
  for (int number = 0; number < kCases; ++number)
    writeFile(dir / ("case" + std::to_string(number)), randomPatterns(number));
  ChildProcess git(
      {{"/bin/sh", "-ec",
        "cd tree; git init -q; for f in ../case*; do git ls-files -o -X $f > $f.kept; done"},
       {"PATH=/usr/bin:/bin"},
       dir.path()});
  ASSERT_EQ(git.wait(kPatienceMillis), 0) << git.errors();

  for (int number = 0; number < kCases; ++number) {
    const std::string name = dir / ("case" + std::to_string(number));
    const IgnorePatterns patterns(readFile(name));
    std::string kept;
    for (const std::string& file : files)
      kept += patterns.leavesOutOrAbove(file, false) ? "" : file + '\n';
    EXPECT_EQ(kept, readFile(name + ".kept")) << readFile(name);
  }
}

TEST(IgnorePatterns, AByteOrderMarkAndWindowsLineEndsChangeNothing) {
  const IgnorePatterns patterns("\xEF\xBB\xBF*.tmp\t\r\n\r\n!keep.tmp\r\nraw/");
  EXPECT_TRUE(patterns.leavesOut("sub/a.tmp", false));
  EXPECT_FALSE(patterns.leavesOut("keep.tmp", false));
  EXPECT_TRUE(patterns.leavesOut("raw", true));
  EXPECT_FALSE(patterns.leavesOut("raw", false));
}

}  // namespace
}  // namespace ferry::test
