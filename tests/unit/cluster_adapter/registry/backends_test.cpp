#include "cluster_adapter/registry/backends.h"

#include <gtest/gtest.h>

namespace ferry {
namespace {

TEST(Registry, KeepsTheNumbersThatManifestsInTheSpoolHold) {
  EXPECT_EQ(findBackend(BackendId{0})->name, "local");
  EXPECT_EQ(findBackend(BackendId{1})->name, "slurm");
  EXPECT_EQ(findBackend(BackendId{2})->name, "lsf");
  EXPECT_EQ(findBackend(BackendId{65535}), nullptr);
}

// Otherwise a reload that only spells out the default would ask for a restart.
TEST(Registry, HasTheDefaultBackEnd) { EXPECT_EQ(*findBackend("local"), defaultBackend()); }

}  // namespace
}  // namespace ferry
