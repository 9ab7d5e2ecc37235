// Generated jobs leave the same files and exit codes at home and with overflow to another disk.
// Every second seed runs in a workspace.
// FERRY_SEEDS=200 runs that many seeds in place of the usual few.
#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <random>
#include <sstream>

#include "tests/system/support/other_disk.h"

namespace ferry::test {
namespace {

bool isInWorkspace(unsigned seed) { return seed % 2 == 0; }

// The lines of `bsub` for one seed, which run in the folder `project`. West has an old copy of
// that. No two jobs write one file, and a job that reads another's result depends on it.
class Workload {
 public:
  // `firstId` is the id that its first job will get.
  Workload(unsigned seed, int firstId)
      : random_(seed), firstId_(firstId), inWorkspace_(isInWorkspace(seed)) {
    constexpr int kJobs = 12;
    for (int job = 0; job < kJobs; ++job) add(job);
  }

  std::vector<std::string> submissions;
  std::map<std::string, std::vector<std::string>>
      owed;  // By job or element: its output and named result.

 private:
  struct Result {
    std::string job;
    std::string file;
  };

  bool chance(unsigned percent) { return random_() % 100 < percent; }
  template <class List>
  typename List::value_type oneOf(const List& list) {
    return list.at(random_() % list.size());
  }
  // A file of the project, as a job that runs in `sub` or in the project names it.
  std::string nameOf(const std::string& file, bool inSub) {
    if (chance(25)) return "$HOME/project/" + file;
    return (inSub ? "../" : "") + file;
  }

  void add(int number) {
    const std::string name = fmt::format("j{}", number);
    const bool array = chance(25);
    const bool inSub = chance(25);
    std::string options = fmt::format("-J '{}{}' -o logs/{}.%I.out -e logs/{}.%I.err", name,
                                      array ? "[1-3]" : "", name, name);
    // A folder with a pattern is made for the job.
    const std::string sub = chance(70) ? "sub" : chance(70) ? "run.%I" : "missing";
    if (inSub) options += " -cwd " + sub;
    std::string input =
        oneOf(std::array<std::string, 4>{"a", "data/b", "data/big", "only-at-west"});
    if (!results_.empty() && chance(40)) {
      const Result earlier = oneOf(results_);
      options += fmt::format(" -ti -w '{}({})'", chance(50) ? "done" : "ended", earlier.job);
      input = earlier.file;
    }
    const bool typed = chance(30);
    if (typed)
      options += " -i " + oneOf(std::array<std::string, 4>{"keys", "../keys", "'~/project/keys'",
                                                           "only-at-west"});
    const std::string result = fmt::format("{}{}.%I", chance(50) ? "results/" : "", name);
    results_.push_back({std::to_string(firstId_ + number),
                        result.substr(0, result.size() - 2) + (array ? "2" : "0")});

    std::string reads = input;
    std::string writes = result;
    const bool portable = chance(inWorkspace_ ? 25 : 60);
    owe(name, array, fmt::format("{}/logs/{}.%I.out", inSub ? sub : ".", name));
    if (portable) owe(name, array, result);
    if (portable) {
      options += namedFiles(reads, writes, inSub);
    } else {
      reads = nameOf(reads, inSub);
      writes = nameOf(writes, inSub);
    }
    if (writes.ends_with("%I")) writes.replace(writes.size() - 2, 2, "$LSB_JOBINDEX");
    const std::string program = chance(30) ? (inSub ? "../bin/sum" : "bin/sum") : "cksum";
    const std::string target = chance(90) ? writes : "/dev/null";
    // The shell's own complaints name the script in the spool, which differs from run to run.
    const std::string chores = inWorkspace_ ? choresOf(name) : "";
    submissions.push_back(fmt::format(
        "bsub {} '{} 2>/dev/null < {} >> {}; {} {} echo said $LSB_JOBINDEX >&2; exit {}'", options,
        program, reads, target, chores, typed ? "cat >&2;" : "", chance(80) ? 0 : 3));
  }

  // Changes to a folder of the workspace that is the job's own, and to a log that all jobs share.
  std::string choresOf(const std::string& name) {
    constexpr std::array kChores{"rm gone",          "mv moved ../moved.$LSB_JOBNAME",
                                 "chmod 700 mode",   "ln -s moved link",
                                 "rm -r dir",        "rm kind; mkdir kind; seq 9000 > kind/file",
                                 "mkdir -p new/dir", "sed -i s/500/five/ long",
                                 ": > emptied",      "echo $LSB_JOBNAME >> ../../all.log"};
    std::string line = fmt::format("(cd $HOME/project/own/{}.$LSB_JOBINDEX || exit;", name);
    for (const char* chore : kChores) {
      if (chance(35)) line += fmt::format(" {};", chore);
    }
    return line + " true);";
  }

  void owe(const std::string& name, bool array, const std::string& pattern) {
    for (const int index : array ? std::vector{1, 2, 3} : std::vector{0}) {
      std::string file = pattern;
      for (std::size_t at = 0; (at = file.find("%I")) != std::string::npos;)
        file.replace(at, 2, std::to_string(index));
      owed[array ? fmt::format("{}[{}]", name, index) : name].push_back(file);
    }
  }

  // Turns the origin's names into the job's, and returns the options that tie the two together.
  std::string namedFiles(std::string& reads, std::string& writes, bool inSub) {
    const auto local = [&](const std::string& file) {
      return chance(20) ? "~/project/" + file : file;
    };
    const auto remote = [&](const std::string& file, const std::string& otherName) {
      if (chance(15)) return "~/project/" + file;
      return inSub || chance(50) ? otherName : file;
    };
    const std::string in = remote(reads, "given");
    const std::string out = remote(writes, "made");
    const std::string options = fmt::format(" -f '{} > {}' -f '{} {} {}'", local(reads), in,
                                            local(writes), chance(20) ? "<<" : "<", out);
    reads = in;
    writes = out;
    return options;
  }

  std::mt19937 random_;
  int firstId_;
  bool inWorkspace_;
  std::vector<Result> results_;
};

class SameAnswer : public OtherDisk {
 protected:
  static std::string makeProject(const std::string& age) {
    return fmt::format(
        "rm -rf project; mkdir -p project/data project/sub project/results project/bin; cd "
        "project; "
        "echo {0} a > a; echo {0} b > data/b; seq 90000 > data/big; echo {0} keys | tee keys > "
        "sub/keys; "
        "echo {0} | tee given j1.0 j2.0 results/j3.0 > made; echo 'echo {0}; exec cksum' > "
        "bin/sum; chmod +x bin/sum",
        age);
  }

  // Returns each job's end, and then every file with its contents.
  std::string run(unsigned seed, const std::string& queue) {
    ann.output(makeProject("new"));
    if (isInWorkspace(seed)) {
      ann.output(
          "cd project; ferry workspace init; mkdir own; cd own; mkdir -p one/dir; cd one; seq 9000 "
          "| tee gone moved mode kind emptied dir/file > long; "
          "cd ..; for job in $(seq 0 11); do for index in 0 1 2 3; do cp -r one j$job.$index; "
          "done; done");
    }
    // With east's only slot taken, every job tries west first.
    const GatedJob busy = ann.startGated("-", "-q home");
    const Workload workload(seed, std::stoi(busy.id) + 1);
    std::string ids;
    for (const std::string& line : workload.submissions)
      ids += " " +
             ann.submit("cd project && export HOME=~ann LSB_DEFAULTQUEUE=" + queue + " && " + line);
    checkDoneJobs(workload, ids);
    busy.release();
    awaitThat("the jobs end", [&] { return checkDoneJobs(workload, ids); });
    forwarded += occurrences(ann.output("bjobs -noheader -o forward_cluster" + ids), "west");
    // A report names hosts and times, so only its verdict is compared.
    return ann.output(
        "bjobs -noheader -o 'job_name stat exit_code'" + ids +
        " | sort; cd project; "
        "sort all.log 2>&-; find own -printf '%p %y %m %l\\n' 2>&- | sort; "
        "find . -type f ! -name '*.out' ! -name all.log | sort | xargs cksum; "
        "find . -name '*.out' | sort | xargs grep -oE '^(Successfully|Exited|TERM_[A-Z_]*)'");
  }

  // Returns whether all have ended. The files are looked at while other jobs still run.
  bool checkDoneJobs(const Workload& workload, const std::string& ids) const {
    std::istringstream rows(ann.output("bjobs -noheader -o 'job_name stat'" + ids));
    bool ended = true;
    for (std::string name, state; rows >> name >> state;) {
      ended &= state == "DONE" || state == "EXIT";
      if (state != "DONE") continue;
      for (const std::string& file : workload.owed.at(name))
        EXPECT_TRUE(std::filesystem::exists(ann.path("project/" + file)))
            << name << " is DONE without " << file;
    }
    return ended;
  }

  std::size_t forwarded = 0;
};

TEST_F(SameAnswer, AtHomeAndWithOverflowToAnotherDisk) {
  east.append("lsb.queues", queueSection("home"));
  east.output("cd west-home/ann && " + makeProject("old") +
              " && echo old | tee only-at-west > sub/only-at-west && chown -R ann ..");
  const std::string westsFiles = "find west-home -type f | sort | xargs cksum";
  const std::string before = east.output(westsFiles);
  startApart();
  const char* wanted = ::secure_getenv("FERRY_SEEDS");
  const unsigned seeds = wanted == nullptr ? 6 : static_cast<unsigned>(std::stoul(wanted));
  for (unsigned seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, fmt::join(Workload(seed, 1).submissions, "\n")));
    const std::string atHome = run(seed, "home");
    EXPECT_EQ(run(seed, "normal"), atHome);
  }
  EXPECT_GE(forwarded, seeds);
  EXPECT_EQ(east.output(westsFiles), before);
}

}  // namespace
}  // namespace ferry::test
