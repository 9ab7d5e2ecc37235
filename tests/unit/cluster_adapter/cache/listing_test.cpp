// Blocks and listings, also as a faulty peer might send them.
#include <gmock/gmock.h>

#include <random>

#include "cluster_adapter/cache/tree_listing.h"
#include "schema/wire/codec.h"

namespace ferry::test {
namespace {

std::string randomBytesOf(std::size_t count) {
  std::mt19937 random(static_cast<unsigned>(count));
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string encodedListing(TreeEntries entries) {
  entries.insert(entries.begin(), {.kind = EntryKind::Folder});
  return SealedListing::of({.entries = std::move(entries)}).encoded;
}

TEST(Blocks, AnInsertionChangesOnlyThoseAroundIt) {
  std::string bytes = randomBytesOf(4 * bounds::kMiB);
  const Blocks before = splitBytes(bytes);
  const Blocks after = splitBytes(bytes.insert(bounds::kMiB, "inserted"));
  EXPECT_EQ(bytesOf(after), bytes.size());
  const auto added = std::ranges::count_if(
      after, [&](const Block& block) { return std::ranges::count(before, block) == 0; });
  EXPECT_THAT(added, testing::AllOf(testing::Ge(1), testing::Le(3)));
  for (const Block& block : splitBytes(std::string(bounds::kMiB, '\0')))
    EXPECT_LE(block.bytes, kMostBlockBytes);
}

TEST(Blocks, ABatchIsCompressedOnlyIfThatPaysAndOneThatIsCutShortIsRefused) {
  constexpr std::uint32_t kHalf = 50'000;
  const BlockBatch text{std::string(std::size_t{2} * kHalf, 'x'), {kHalf, kHalf}};
  const BlockBatch noise{randomBytesOf(std::size_t{2} * kHalf), {kHalf, kHalf}};
  EXPECT_LT(packBatch(text).size(), 1000U);
  EXPECT_LT(packBatch(noise).size(), noise.bytes.size() + 100);
  for (const BlockBatch& batch : {text, noise}) {
    std::string packed = packBatch(batch);
    std::string bytes;
    const auto add = [&](const Block& block, std::string_view part) {
      EXPECT_EQ(block, blockOf(part));
      bytes += part;
    };
    unpackBatch(packed, add);
    EXPECT_EQ(bytes, batch.bytes);
    packed.pop_back();
    EXPECT_THROW(unpackBatch(packed, add), DecodeError);
  }
}

TEST(TreeListings, NoPathLeadsOutOfTheTreeOrThroughALink) {
  const auto file = [](std::string path) { return TreeEntry{std::move(path), EntryKind::File}; };
  const TreeEntry folder{"a", EntryKind::Folder};
  const TreeEntry link{.path = "a", .kind = EntryKind::Link, .target = "/etc"};
  EXPECT_EQ(decodeListing(encodedListing({folder, file("a/b")})).entries.size(), 3U);
  for (const TreeEntries& entries : std::vector<TreeEntries>{{file("../x")},
                                                             {file("/x")},
                                                             {file("")},
                                                             {file(".")},
                                                             {file(std::string("x\0y", 3))},
                                                             {folder, file("a/../../x")},
                                                             {folder, file("a//x")},
                                                             {file("a/x")},
                                                             {link, file("a/x")},
                                                             {file("a"), file("a/x")},
                                                             {folder, link},
                                                             {file("b"), file("a")},
                                                             {{.path = "../x"}}})
    EXPECT_THROW(decodeListing(encodedListing(entries)), DecodeError) << entries.back().path;
}

TEST(TreeListings, ASetIdBitIsDropped) {
  EXPECT_EQ(decodeListing(encodedListing({{"tool", EntryKind::File, 07755}})).entries[1].mode,
            0755);
}

TEST(TreeListings, DamageGivesAnErrorOrAListingThatIsSafe) {
  const std::string whole =
      encodedListing({{"a", EntryKind::Folder},
                      {.path = "a/b",
                       .kind = EntryKind::File,
                       .blocks = splitBytes("text"),
                       .former = {EntryKind::Link}},
                      {.path = "c", .kind = EntryKind::Link, .target = "a/b"}});
  std::size_t refused = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (const char byte : {'\0', '.', '/', '\xff'}) {
      try {
        const TreeEntries entries =
            decodeListing(std::string(whole).replace(at, 1, 1, byte)).entries;
        for (const TreeEntry& entry : std::span(entries).subspan(1))
          EXPECT_TRUE(leadsDownwards(entry.path)) << entry.path;
      } catch (const DecodeError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

}  // namespace
}  // namespace ferry::test
