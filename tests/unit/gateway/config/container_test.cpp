// The keys on containers and the cache.
#include "tests/unit/gateway/config/folder.h"

namespace ferry::test {
namespace {

using ContainerKeys = Folder;

TEST_F(ContainerKeys, AContainerIsReadInAnyCaseAndSpacing) {
  write("lsb.queues", queue("container = Singularity [ IMAGE( /images/a(1).sif )\t\\\r\n "
                            "options(--bind /data) ]\r"));
  EXPECT_EQ(load().queues[0].resources.container, (Container{.runtime = ContainerRuntime::Apptainer,
                                                             .image = "/images/a(1).sif",
                                                             .options = {"--bind", "/data"}}));
  EXPECT_THAT(problems(), testing::IsEmpty());
}

TEST_F(ContainerKeys, OneThatCannotBeHonouredIsNamedWithItsCause) {
  for (const auto& [value, cause] : std::vector<std::pair<std::string, std::string>>{
           {"docker[image(debian)]", "and not with <docker>"},
           {"podman[image(debian]", "write it as"},
           {"podman[image(debian) options(-v '/my data')]", "no variable or quote"},
           {"podman[]", "image() takes"},
           {"podman[image(--privileged)]", "image() takes"},
           {"podman[image(debian) options(@/bin/choose)]", "runs no script"},
           {"podman[image(debian) starter(root)]", "does not support <starter>"}}) {
    write("lsb.queues", queue("CONTAINER = " + value));
    EXPECT_THAT(problems(), testing::ElementsAre(testing::HasSubstr(cause)));
  }
}

TEST_F(ContainerKeys, TheCachesSizeMayBeAFraction) {
  write("ferry.conf", gateway("CACHE_GB = 0.5"));
  EXPECT_EQ(load().cacheBytes, 512U << 20U);
  for (const char* bad : {"-1", "nan", "1e99", "20G"})
    expectProblem("ferry.conf", gateway(std::string("CACHE_GB = ") + bad), ":4: error: ");
}

}  // namespace
}  // namespace ferry::test
