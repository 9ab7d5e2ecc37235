// A peer gets only the bytes that were listed for it.
#include "cluster_adapter/cache/content_sender.h"

#include <gmock/gmock.h>

#include "tests/support/temp_dir.h"

namespace ferry::test {
namespace {

TEST(ContentSender, AFileThatALinkHasReplacedSinceTheListingIsNotSent) {
  const TempDir dir;
  writeFile(dir / "tree/.ferry-workspace", "");
  writeFile(dir / "tree/data", "public");
  writeFile(dir / "key", "secret");
  const UserSpool spool{dir / "spool"};
  const AttemptKey key;
  const CacheRequest request{{"east", "ann"}, {Part::Workspace}, dir / "tree"};
  const CacheCall call{spool, 0, key, request, [] {}};
  const ListingId listing = listingIdOf(ContentSender::list(call, {}).bytes);
  const auto sent = [&] {
    std::string bytes;
    unpackBatch(ContentSender().read(call, {.listing = listing, .numbers = {1}}).bytes,
                [&](const Block&, std::string_view part) { bytes += part; });
    return bytes;
  };
  EXPECT_EQ(sent(), "public");
  std::filesystem::remove(dir / "tree/data");
  std::filesystem::create_symlink(dir / "key", dir / "tree/data");
  EXPECT_EQ(sent(), "");
}

}  // namespace
}  // namespace ferry::test
