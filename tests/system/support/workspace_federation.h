// The fixture of the system tests in which ann has a workspace that west does not see.
#pragma once

#include <fmt/core.h>

#include <fstream>

#include "tests/system/support/other_disk.h"

namespace ferry::test {

// A line of shell that describes the tree in the current folder: kinds, modes, times and contents.
inline constexpr const char* kDescribeTree =
    R"(find . -mindepth 1 \( -type d -printf '%p %m\n' \) -o \( -type l -printf '%p -> %l\n' \) )"
    R"(-o -printf '%p %m %T@ %s\n' | sort; find . -type f -print0 | sort -z | xargs -0 cksum)";

class WorkspaceFederation : public OtherDisk {
 protected:
  void SetUp() override {
    OtherDisk::SetUp();
    if (IsSkipped()) return;
    ann.output("mkdir project && cd project && ferry workspace init");
  }

  std::string inProject(const std::string& line) const {
    return ann.output("cd project && " + line);
  }

  // Submits a line of shell from the workspace to west, and returns the job's id.
  std::string send(const std::string& line, const std::string& options = "") const {
    return ann.submit(fmt::format("cd project && bsub -q away {} {}", options, shellWord(line)));
  }

  // The same, and returns what the job printed once it is DONE.
  std::string runAtWest(const std::string& line, const std::string& options = "") const {
    const std::string id = send(line, options);
    EXPECT_EQ(awaitEnd(id), "DONE") << story(id) << ann.run("bpeek " + id).out;
    return ann.run(fmt::format("bpeek {} | grep -v '^<< output from std'", id)).out;
  }

  [[nodiscard]] std::string awaitEnd(const std::string& id) const {
    ann.awaitOutput("bjobs -noheader -o stat " + id, testing::AnyOf("DONE\n", "EXIT\n"));
    return ann.fields(id, "stat");
  }

  // A job that runs `before`, waits to be released, and then runs `after`. It returns once `before`
  // is done.
  GatedJob startBetween(const std::string& before, const std::string& after) {
    GatedJob job{.marks = machine.dir() / fmt::format("marks/{}", ++gates_)};
    job.id =
        send(fmt::format("{}; {} {} 0; {}", before, machine.dir() / "gated", job.marks, after));
    job.awaitStart();
    return job;
  }

  // What has crossed east's connections with its peers so far, in both directions.
  [[nodiscard]] std::uint64_t bytesOnLink() const {
    const std::string line = fmt::format(
        "ss -Htin '( sport = :{0} or sport = :{1} )' | grep -oE 'bytes_(acked|received):[0-9]+' | "
        "awk -F: '{{ sum += $2 }} END {{ printf \"%.0f\", sum }}'",
        east.port(), west.port());
    return std::stoull(east.output(line));
  }

  [[nodiscard]] std::uint64_t bytesToRun(const std::string& line,
                                         const std::string& options = "") const {
    const std::uint64_t before = bytesOnLink();
    runAtWest(line, options);
    return bytesOnLink() - before;
  }

  [[nodiscard]] static std::string randomFile(const std::string& name, int mebibytes) {
    return fmt::format("head -c {}M /dev/urandom > {}", mebibytes, name);
  }

 private:
  int gates_ = 0;
};

}  // namespace ferry::test
