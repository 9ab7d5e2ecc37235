// Runs the benchmark's suites, and writes their figures.
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>

#include "tests/bench/rig.h"
#include "tests/bench/suites.h"

namespace ferry::bench {
namespace {

constexpr std::string_view kUsage = R"(Usage: ferry_bench [OPTION...] [SUITE...]

  basic      a quick guard with fixed targets
  files      a large file, to a job and back
  workspaces a project beside rsync over ssh; needs root and 12 GiB of disk
  api        submissions over HTTP and with Slurm's commands, and beside followers
             of events and live use
  versus     the same work on Ferry and on a Slurm federation
  site       10,000 nodes and users, and a million unlike jobs; needs root
  soak       a million real jobs
  wide       32 gateways in a full mesh
  far        a link with 100 ms of round trip
  slow       links of 16 and 256 KiB/s, and one that goes silent
  simulated  256 simulated clusters
With no suite, the first two.

  --check     exit with 1 if a figure misses its target
  --tiny      a few jobs of each kind, to see that the benchmark works
  --rounds N  of versus, workspaces and api; the default is 5
  --jobs N    in place of the soak's million; at least 1,000
  --out DIR   also write results.json and, with versus, versus.svg

For workspaces:
  --part NAME         run only these parts: traffic, or a link (near, far) together
                      with a tree (large, small)

For api:
  --part NAME         run only these parts: http, slurm, events or use

For site:
  --scale X           multiply every size by X, which is at most 2
  --part NAME         run only this part, and others named so: wildcard, summary,
                      place, short, idle, lookups, requests, page, restart or ended
  --seed N            of the nodes and the jobs; the default is 1
  --cap MIB           on each gateway's memory; the default is 1536
  --profiler COMMAND  run it during each step, and then send it SIGINT. It gets the
                      step's name in STEP, and the gateways' process ids in EAST and WEST

Examples:
  ferry_bench --out results versus
  ferry_bench --scale 0.1 --part short --profiler 'perf record -o $STEP.data -p $EAST' site
)";

constexpr int kMisused = 2;
constexpr int kSkipped = 77;

struct Suite {
  std::string_view name;
  void (*measure)(const Plan&, Scores&);
};
constexpr std::array kSuites{Suite{"basic", measureBasics},
                             Suite{"files", measureLargeFile},
                             Suite{"workspaces", measureWorkspaces},
                             Suite{"api", measureApi},
                             Suite{"versus", measureVersusSlurm},
                             Suite{"site", measureSite},
                             Suite{"soak", measureSoak},
                             Suite{"wide", measureMesh},
                             Suite{"far", measureFarLink},
                             Suite{"slow", measureSlowLink},
                             Suite{"simulated", measureSimulatedMesh}};

struct Choices {
  Plan plan;
  bool check = false;
  std::string out;
  std::vector<Suite> suites;
};

// Both throw std::logic_error.
void checkPlan(const Plan& plan) {
  if (plan.rounds == 0 || plan.jobs.value_or(1000) < 1000) throw std::out_of_range("too few");
  if (!std::isnormal(plan.scale) || plan.scale < 0 || plan.scale > 2)
    throw std::out_of_range("no such scale");
  for (const std::string& part : plan.parts) {
    if (std::ranges::count(kSiteParts, part) + std::ranges::count(kWorkspaceParts, part) +
            std::ranges::count(kApiParts, part) ==
        0)
      throw std::invalid_argument(part);
  }
}

Choices parse(const std::vector<std::string>& words) {
  Choices choices;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "--check") {
      choices.check = true;
    } else if (word == "--tiny") {
      choices.plan.tiny = true;
      choices.plan.rounds = 1;
    } else if (word == "--rounds") {
      choices.plan.rounds = std::stoul(words.at(++i));
    } else if (word == "--jobs") {
      choices.plan.jobs = std::stoul(words.at(++i));
    } else if (word == "--scale") {
      choices.plan.scale = std::stod(words.at(++i));
    } else if (word == "--part") {
      choices.plan.parts.insert(words.at(++i));
    } else if (word == "--seed") {
      choices.plan.seed = std::stoull(words.at(++i));
    } else if (word == "--cap") {
      choices.plan.capMiB = std::stoul(words.at(++i));
    } else if (word == "--profiler") {
      choices.plan.profiler = words.at(++i);
    } else if (word == "--out") {
      choices.out = words.at(++i);
    } else {
      const auto* suite = std::ranges::find(kSuites, word, &Suite::name);
      if (suite == kSuites.end()) throw std::invalid_argument(word);
      choices.suites.push_back(*suite);
    }
  }
  checkPlan(choices.plan);
  if (choices.suites.empty()) choices.suites = {kSuites[0], kSuites[1]};
  return choices;
}

int run(const std::vector<std::string>& words) {
  Choices choices;
  try {
    choices = parse(words);
  } catch (const std::logic_error&) {
    std::cerr << kUsage;
    return words.front() == "--help" || words.front() == "-h" ? 0 : kMisused;
  }
  if (!choices.out.empty()) std::filesystem::create_directories(choices.out);
  takeLoginVariables();
  Scores scores;
  for (const Suite& suite : choices.suites) {
    suite.measure(choices.plan, scores);
    if (choices.out.empty()) continue;
    test::writeFile(choices.out + "/results.json", scores.json());
    if (const std::string plot = scores.plot(); !plot.empty())
      test::writeFile(choices.out + "/versus.svg", plot);
  }
  return choices.check && !scores.allMet() ? 1 : 0;
}

}  // namespace
}  // namespace ferry::bench

int main(int argc, char** argv) {
  try {
    return ferry::bench::run({argv + 1, argv + argc});
  } catch (const ferry::bench::Unavailable& why) {
    std::cerr << "ferry_bench: a suite cannot run here. " << why.what() << '\n';
    return ferry::bench::kSkipped;
  } catch (const std::exception& error) {
    std::cerr << "ferry_bench: " << error.what() << '\n';
    return 1;
  }
}
