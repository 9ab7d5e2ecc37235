#include "tests/bench/site/backlog.h"

#include <algorithm>
#include <filesystem>
#include <future>

#include "cluster_adapter/text.h"
#include "gateway/client/client.h"
#include "gateway/syntax/submit/submission.h"
#include "tests/bench/scripted_slurm/hardware.h"
#include "tests/bench/site/acting_as.h"

namespace ferry::bench {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kLargestSiteBurst = 256;  // As in the client library's batches.
constexpr std::size_t kFoldersOfAUser = 3;

const NodeKind& someKindOf(const PartitionKind& partition, Dice& dice) {
  const std::vector<std::string_view> names = partsOf(partition.nodeKinds, " ");
  return *std::ranges::find(kNodeKinds, names[dice.between(0, names.size() - 1)], &NodeKind::name);
}

// Serial jobs fit in what is free. Wide and large jobs never do, and jobs with GPUs seldom.
Words requestFor(const PartitionKind& partition, std::size_t widestJob, Dice& dice) {
  const NodeKind& kind = someKindOf(partition, dice);
  Words words{"-q", std::string(partition.name), "-W",
              std::to_string(dice.between(kShortJobMinutes + 1, 60 * partition.longestHours))};
  const auto ask = [&](std::size_t tasks, std::size_t mebibytes, const std::string& rest) {
    words.insert(words.end(), {"-n", std::to_string(tasks), "-R",
                               fmt::format("rusage[mem={}/host] {}", mebibytes, rest)});
  };
  const std::string oneHost = "span[hosts=1]";
  if (partition.workload == Workload::Serial) {
    const std::size_t tasks = dice.chance(60) ? 1 : dice.between(2, 8);
    const std::string select =
        dice.chance(10) ? fmt::format(" select[{}]", partsOf(kind.features, ",").front()) : "";
    ask(tasks, dice.between(200, 32'000), oneHost + select);
  } else if (partition.workload == Workload::Wide) {
    const std::size_t tile = dice.between(40, 48);
    const std::size_t hosts = dice.between(2, widestJob);
    ask(tile * hosts, dice.between(20'000, 180'000), fmt::format("span[ptile={}]", tile));
  } else if (partition.workload == Workload::LargeMemory) {
    const std::size_t tasks = dice.between(4, 64);
    ask(tasks, dice.between(1'400'000, 1000 * kind.gibibytes), oneHost);
  } else {
    const std::size_t tasks = dice.between(2, 16);
    ask(tasks, dice.between(8000, 200'000), oneHost);
    const std::string model = dice.chance(70) ? fmt::format(":gmodel={}", kind.name) : "";
    words.insert(words.end(), {"-gpu", fmt::format("num={}{}", dice.between(1, 4), model)});
  }
  return words;
}

// What ties the jobs of a burst together.
enum class Shape : std::uint8_t {
  Independent,
  Chain,      // Each waits for the one before, by name.
  MapReduce,  // The last tenth wait for the others, by a wildcard.
  WithArrays,
};

struct ShapeShare {
  Shape shape;
  std::size_t percent;
};
constexpr std::array kShapes{ShapeShare{Shape::Independent, 70}, ShapeShare{Shape::Chain, 8},
                             ShapeShare{Shape::MapReduce, 15}, ShapeShare{Shape::WithArrays, 7}};

struct Naming {
  Words options;
  std::size_t elements = 1;
};

Naming namingOf(Shape shape, std::size_t burst, std::size_t job, std::size_t jobs, Dice& dice) {
  const std::string stem = fmt::format("run{}_sample", burst);
  const std::string name = stem + std::to_string(job);
  if (shape == Shape::Chain && job > 0)
    return {{"-J", name, "-w", fmt::format("done({}{})", stem, job - 1)}};
  if (shape == Shape::MapReduce && job > 0 && job >= jobs * 9 / 10)
    return {{"-J", fmt::format("run{}_merge{}", burst, job), "-w", "done(" + stem + "*)"}};
  if (shape != Shape::WithArrays || job % 20 != 0) return {{"-J", name}};
  const std::size_t elements = dice.between(2, 50);
  return {{"-J", fmt::format("{}[1-{}]", name, elements)}, elements};
}

// The client library would take the folder and the environment from this process, which only one
// thread at a time could set.
Submit requestOf(const Words& options, const std::string& command, const std::string& folder) {
  syntax::ParsedSubmission submission;
  submission.setCommand(command);
  submission.apply(syntax::parseArguments(syntax::kSubmitOptions, options).options);
  submission.request.fromHost = "login1";
  submission.request.details.submitDir = folder;
  return std::move(submission.request);
}

}  // namespace

client::Submission serialJob(Dice& dice) {
  return {.options = requestFor(kPartitionKinds.front(), 0, dice), .command = "./analyse"};
}

SiteBacklog::SiteBacklog(const SiteSize& size, std::uint64_t seed, const Cluster& origin,
                         std::string folder)
    : size_(size), seed_(seed), origin_(origin), folder_(std::move(folder)) {
  for (const std::string& entry : loginVariables()) environment_ += entry + '\0';
}

// With two clients, one prepares its batch while the gateway stores the other's.
void SiteBacklog::growTo(std::size_t jobs) {
  Dice dice(seed_ + jobs);
  const std::size_t mean = std::max<std::size_t>((jobs - jobs_) / size_.users, 2);
  std::vector<std::size_t> lengths;
  for (std::size_t left = jobs - jobs_; left > 0; left -= lengths.back())
    lengths.push_back(std::min({dice.between(1, 2 * mean - 1), kLargestSiteBurst, left}));
  std::atomic<std::size_t> next = 0;
  const auto submitSome = [&] {
    for (std::size_t i = next++; i < lengths.size(); i = next++)
      submitBurst(bursts_ + i, lengths[i]);
  };
  std::array clients{std::async(std::launch::async, submitSome),
                     std::async(std::launch::async, submitSome)};
  for (std::future<void>& client : clients) {
    while (client.wait_for(Seconds(10)) == std::future_status::timeout)
      printLine(fmt::format("  {} of {} jobs", jobs_.load(), jobs));
    client.get();
  }
  bursts_ += lengths.size();
}

void SiteBacklog::submitBurst(std::size_t number, std::size_t jobs) {
  Dice dice(seed_ << 32U | number);
  const std::size_t user = 1 + number % size_.users;
  const std::string folder =
      fmt::format("{}/user{}/project{}", folder_, user, dice.between(1, kFoldersOfAUser));
  std::filesystem::create_directories(folder);
  const PartitionKind& partition = dice.weighted(kPartitionKinds);
  const Shape shape = dice.weighted(kShapes).shape;
  const std::size_t widestJob = std::max(kLeastOfEachKind, size_.nodes / 400);
  SubmitMany batch{.environment = fmt::format("{}RUN={}", environment_, number) + '\0'};
  for (std::size_t job = 0; job < jobs; ++job) {
    Words options = requestFor(partition, widestJob, dice);
    const Naming naming = namingOf(shape, number, job, jobs, dice);
    options.insert(options.end(), naming.options.begin(), naming.options.end());
    options.insert(options.end(),
                   {"-o", "/dev/null", "-P", fmt::format("lab{}", size_.labOf(user))});
    if (dice.chance(5))
      options.insert(options.end(), {"-sp", std::to_string(dice.between(1, 100))});
    batch.jobs.push_back(requestOf(options, fmt::format("./analyse sample{}", job), folder));
    elements_ += naming.elements;
  }
  const ActingAs acting(test::Machine::kCrowdUid + static_cast<uid_t>(user));
  Client client({.stateDir = origin_.envDir() + "/state", .retries = 10});
  // A job that ends its batch goes alone, which throws if the gateway has refused it.
  for (std::size_t i = client.submitMany(batch).size(); i < jobs; ++i) {
    batch.jobs[i].environment = batch.environment;
    client.submit(batch.jobs[i]);
  }
  jobs_ += jobs;
}

}  // namespace ferry::bench
