// The kinds of node that the scripted Slurm has, and its partitions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ferry::bench {

struct NodeKind {
  std::string_view name;
  std::size_t percent = 0;  // Of the nodes.
  std::size_t cpus = 0;
  std::size_t gibibytes = 0;
  std::string_view features;
  std::size_t gpus = 0;  // Their model is the kind's name.
};

inline constexpr std::array kNodeKinds{NodeKind{"sky", 30, 48, 192, "intel,avx512,ib"},
                                       NodeKind{"rome", 25, 128, 512, "amd,ib"},
                                       NodeKind{"ice", 20, 64, 256, "intel,avx512,nvme"},
                                       NodeKind{"fat", 4, 96, 1536, "intel,avx512"},
                                       NodeKind{"huge", 1, 128, 4096, "amd,nvme"},
                                       NodeKind{"v100", 5, 40, 384, "intel", 4},
                                       NodeKind{"a100", 7, 64, 512, "amd,ib,nvme", 4},
                                       NodeKind{"h100", 4, 96, 1024, "intel,ib,nvme", 8},
                                       NodeKind{"l40s", 4, 64, 384, "amd", 8}};

// What users send to a partition.
enum class Workload : std::uint8_t { Serial, Wide, LargeMemory, Gpu };

struct PartitionKind {
  std::string_view name;
  std::string_view nodeKinds;
  std::size_t percentOfThose = 0;
  std::size_t longestHours = 0;
  Workload workload = Workload::Serial;
  std::size_t percent = 0;  // Of the jobs.
};

// The first is the default. A node is in two or three of them on average.
inline constexpr std::array kPartitionKinds{
    PartitionKind{"normal", "sky rome ice", 100, 48, Workload::Serial, 30},
    PartitionKind{"short", "sky rome ice fat", 20, 4, Workload::Serial, 8},
    PartitionKind{"long", "sky rome", 25, 336, Workload::Serial, 8},
    PartitionKind{"intel", "sky ice", 30, 48, Workload::Serial, 4},
    PartitionKind{"amd", "rome", 40, 48, Workload::Serial, 4},
    PartitionKind{"physics", "sky rome", 10, 168, Workload::Serial, 3},
    PartitionKind{"genomics", "ice fat", 20, 168, Workload::Serial, 5},
    PartitionKind{"chemistry", "sky ice", 10, 168, Workload::Serial, 3},
    PartitionKind{"scavenger", "sky rome ice v100 l40s", 15, 12, Workload::Serial, 5},
    PartitionKind{"parallel", "sky rome", 50, 48, Workload::Wide, 3},
    PartitionKind{"climate", "rome", 30, 96, Workload::Wide, 1},
    PartitionKind{"capability", "rome ice", 20, 24, Workload::Wide, 1},
    PartitionKind{"bigmem", "fat huge", 100, 72, Workload::LargeMemory, 5},
    PartitionKind{"assembly", "fat huge", 40, 336, Workload::LargeMemory, 2},
    PartitionKind{"gpu", "v100 a100 h100 l40s", 100, 48, Workload::Gpu, 7},
    PartitionKind{"gpu-long", "v100 a100", 40, 168, Workload::Gpu, 2},
    PartitionKind{"training", "a100 h100", 60, 96, Workload::Gpu, 4},
    PartitionKind{"inference", "l40s v100", 50, 12, Workload::Gpu, 2},
    PartitionKind{"imaging", "l40s", 50, 48, Workload::Gpu, 1},
    PartitionKind{"language", "h100", 50, 168, Workload::Gpu, 2}};

// So many nodes of each kind are in every partition of that kind, however small the cluster is.
inline constexpr std::size_t kLeastOfEachKind = 2;
// A job with a longer time limit never starts, as if the jobs of others always went first.
inline constexpr std::size_t kShortJobMinutes = 5;

}  // namespace ferry::bench
