#include "tests/system/support/generated_sbatch.h"

#include <fmt/core.h>

#include <initializer_list>
#include <iterator>
#include <random>
#include <string_view>
#include <utility>

#include "platform/child_process.h"

namespace ferry::test {
namespace {

class SbatchGenerator {
 public:
  explicit SbatchGenerator(std::uint32_t seed) : random_(seed) {}

  GeneratedSbatch generate() && {
    chooseLayout();
    chooseLabels();
    chooseFiles();
    std::string arguments;
    for (std::uint32_t left = below(4); left > 0; --left)
      arguments +=
          ' ' + shellWord(oneOf({"plain", "two words", "", "-n", "--time=5", "$HOME", "it's"}));
    call_.script =
        oneOf({"#!/bin/sh\n", "#!/bin/bash\n", "#!/usr/bin/env bash\n"}) + directives_ + body();
    call_.submission = fmt::format("KEPT=kept CHANGED=old {}sbatch --parsable --hold{} job.sh{}",
                                   variables_, commandLine_, arguments);
    call_.whileHeld = heldQueries();
    // Slurm 22.05 shows the status of wait(), where later releases show `code:signal`.
    call_.afterEnd =
        R"(squeue -h -r -t CD,F -j $id -O exit_code:/,JobArrayID:/,State:/,StateCompact:/,NumCPUs:/,NumNodes: |
awk -F/ -v OFS=/ '$1 !~ /:/ { $1 = int($1 / 256) ":" $1 % 256 } 1' | sort
)";
    if (!call_.isArray)
      call_.afterEnd += keysOfRecord("JobState|ExitCode|NumNodes|NumCPUs|NumTasks|Restarts");
    return std::move(call_);
  }

 private:
  // The standard's distributions differ between libraries, and a seed must not.
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  bool oneIn(std::size_t times) { return below(times) == 0; }
  std::string oneOf(std::initializer_list<std::string_view> choices) {
    return std::string(*std::next(choices.begin(), below(choices.size())));
  }

  // Gives the option in a directive, on the command line, or in its variable if it has one. In
  // the last two cases a directive may give `overridden`.
  void give(std::string_view name, char letter, const std::string& value,
            std::string_view variable = "", std::string_view overridden = "") {
    const std::uint32_t place = below(variable.empty() ? 2 : 3);
    const std::string quoted = value.find(' ') == std::string::npos ? value : '"' + value + '"';
    std::string words =
        fmt::format("--{}{}{}", name, oneOf({"=", " "}), place == 0 ? quoted : shellWord(value));
    if (letter != 0 && oneIn(2))
      words =
          fmt::format("-{}{}{}", letter, oneOf({"", " "}), place == 0 ? quoted : shellWord(value));
    if (place == 0) {
      directives_ += "#SBATCH" + oneOf({" ", "\t", "   "}) + words;
      directives_ += oneOf({"\n", " # why\n", "\n\n", "\n##SBATCH --ntasks=9\n"});
      return;
    }
    if (!overridden.empty() && oneIn(2))
      directives_ += fmt::format("#SBATCH --{}={}\n", name, overridden);
    if (place == 1) commandLine_ += ' ' + words;
    if (place == 2) variables_ += fmt::format("SBATCH_{}={} ", variable, shellWord(value));
  }

  void chooseLayout() {
    call_.nodes = oneIn(4) ? 2 : 1;
    const std::uint32_t perNode = 1 + below(2);
    if (call_.nodes > 1 || perNode > 1 || oneIn(2)) give("nodes", 'N', std::to_string(call_.nodes));
    const bool statesEach = (perNode > 1 && call_.nodes > 1) || oneIn(4);
    if (statesEach) give("ntasks-per-node", 0, std::to_string(perNode));
    if ((perNode > 1 && !statesEach) || oneIn(3))
      give("ntasks", 'n', std::to_string(perNode * call_.nodes), "", "3");
    statesCpus_ = oneIn(2);
    if (statesCpus_) give("cpus-per-task", 'c', std::to_string(1 + below(2)), "", "4");
    hasMemory_ = oneIn(2);
    if (hasMemory_ && oneIn(2)) {
      give("mem", 0, oneOf({"200", "256M", "1G", "307200K"}), "MEM_PER_NODE");
    } else if (hasMemory_) {
      give("mem-per-cpu", 0, oneOf({"50", "128M", "64mb"}), "MEM_PER_CPU");
    }
    call_.isArray = call_.nodes == 1 && oneIn(3);
    if (call_.isArray)
      give("array", 'a', oneOf({"0-1", "1-3%2", "0-4:2", "3,7", "5", "2-6:3%1"}), "ARRAY_INX");
  }

  void chooseLabels() {
    if (oneIn(2))
      give("job-name", 'J', oneOf({"sim", "a.longer_name", "two words"}), "JOB_NAME", "other");
    hasAccount_ = oneIn(3);
    if (hasAccount_) give("account", 'A', "physics", "ACCOUNT", "other");
    if (oneIn(2))
      give("time", 't', oneOf({"5", "90", "2:30", "1:02:03", "1-0", "2-03:04", "0-0:10:01"}),
           "TIMELIMIT", "7");
    if (oneIn(4)) give("comment", 0, oneOf({"note", "a longer note"}));
    if (oneIn(4)) give("export", 0, "ALL,CHANGED=new,ADDED=1", "EXPORT");
    if (oneIn(4)) directives_ += "#SBATCH --no-requeue\n";
  }

  void chooseFiles() {
    hasFolder_ = oneIn(3);
    if (hasFolder_) give("chdir", 'D', oneOf({"sub", "./sub/"}));
    const std::string own =
        call_.isArray ? oneOf({"%A_%a", "%3a", "%j"}) : oneOf({"%j", "%8j", "%A", "old"});
    if (!oneIn(4))
      give("output", 'o', own + oneOf({"", "-%x", "-%u", "-%%", "-%2t%n"}) + ".out", "OUTPUT");
    if (oneIn(3)) give("error", 'e', own + ".err", "ERROR");
    if (oneIn(3)) give("open-mode", 0, oneOf({"append", "truncate"}));
    if (oneIn(4)) give("input", 'i', "old.in", "INPUT");
  }

  std::string step() {
    const std::string report =
        "sh -c 'echo $SLURM_STEP_ID $SLURM_PROCID/$SLURM_NTASKS $SLURM_LOCALID "
        "$SLURM_NODEID/$SLURM_STEP_NUM_NODES $SLURM_STEP_TASKS_PER_NODE "
        "$SLURM_JOB_ID $CHANGED $ADDED $PWD'";
    const std::string options =
        oneOf({"", "-l", "-N 1 -n 1", "--export=ALL,CHANGED=step,ADDED=2", "-o %j.%s-%t.step",
               "--ntasks=$SLURM_JOB_NUM_NODES --ntasks-per-node=1", "-D /"});
    if (oneIn(5))
      return "srun sh -c 'exit $((SLURM_PROCID + 2))' 2>/dev/null </dev/null; echo $?\n";
    return fmt::format("srun {} {} </dev/null 2>/dev/null | sort\n", options, report);
  }

  std::string body() {
    std::string text = fmt::format(
        "printf '<%s>' \"$@\"; echo; pwd -P; cat; echo \"$KEPT $CHANGED $ADDED\"; echo to errors "
        ">&2\n"
        "#SBATCH --time=1\n"
        "env | grep -E '^(ENVIRONMENT|SLURM_(ARRAY_.*|JOB_?ID|JOB_(NAME|NUM_NODES|CPUS_PER_NODE|"
        "PARTITION|USER|UID|GID)|NNODES|NTASKS(_PER_NODE)?|NPROCS|TASKS_PER_NODE|CPUS_(PER_TASK|"
        "ON_NODE)|PROCID|LOCALID|NODEID|GTIDS|SUBMIT_DIR{}{}))=' | sort\n"
        "scontrol show hostnames \"$SLURM_JOB_NODELIST\" | grep -nx \"$SLURMD_NODENAME\" | cut -d: "
        "-f1\n",
        hasMemory_ ? "|MEM_PER_(NODE|CPU)" : "", hasAccount_ ? "|JOB_ACCOUNT" : "");
    if (!call_.isArray) text += "squeue -h -j $SLURM_JOB_ID -o '%i %j'\n";
    for (std::uint32_t left = below(3); left > 0; --left) text += step();
    return text +
           oneOf({"", "", "exit 3\n", "kill -9 $$\n", "exit $((${SLURM_ARRAY_TASK_ID:-0} % 2))\n"});
  }

  std::string letterFormat() {
    std::string letters = "ijPutTrRlLCkKFMUgGhfN";
    if (!statesCpus_) letters += 'D';
    if (hasMemory_) letters += 'm';
    if (hasAccount_) letters += 'a';
    std::string format = oneOf({"", "> "});
    for (std::uint32_t left = 3 + below(6); left > 0; --left) {
      const char letter = letters[below(letters.size())];
      // An id or a partition that is cut could not be recognised, and Slurm 22.05 cannot cut
      // `(null)`.
      const bool mayCut = std::string_view("iFPkf").find(letter) == std::string_view::npos;
      format += '%' + (mayCut ? oneOf({"", "3", ".3", "12", ".12"}) : oneOf({"", ".24"}));
      format += letter + oneOf({" ", "|", ", ", ""});
    }
    return format;
  }

  // Of a record of `scontrol`, whose other keys differ between Slurm's own releases.
  static std::string keysOfRecord(std::string_view keys) {
    return fmt::format("scontrol -o show job $id | grep -oE ' ({})=[^ ]*'\n", keys);
  }

  std::string heldQueries() {
    std::string text;
    // Slurm 22.05 can overestimate the nodes of a pending job that states its tasks' CPUs.
    if (!statesCpus_)
      text = fmt::format("squeue {} -j $id\n", oneOf({"", "-h", "-r", "-hl", "-t PD", "-t R"}));
    const std::string options = oneOf({"", "-h", "-r", "--noconvert"});
    text += fmt::format("squeue {} -j $id -o '{}'\n", options, letterFormat());
    text += "squeue -j $id -O JobID,Name:.12,State:4/,cpus-per-task:,Requeue:.8\n";
    text += keysOfRecord(
        "JobName|UserId|GroupId|JobState|Reason|Requeue|TimeLimit|CPUs/Task|ArrayTaskId|"
        "ArrayTaskThrottle|Partition|Comment");
    // Slurm looks for a relative script in the job's folder, and otherwise shows it as typed.
    if (!hasFolder_) text += keysOfRecord("Command");
    if (oneIn(3)) text += "scontrol update JobId=$id TimeLimit=20; squeue -h -j $id -o %l\n";
    if (call_.isArray && oneIn(3)) {
      text +=
          "scancel $(squeue -hr -j $id -o %i | head -n 1)\n"
          "squeue -hr -t PD -j $id -o %i\n";
    }
    return text;
  }

  std::mt19937 random_;
  GeneratedSbatch call_;
  std::string directives_;
  std::string commandLine_;
  std::string variables_;
  bool hasMemory_ = false;
  bool hasAccount_ = false;
  bool hasFolder_ = false;
  bool statesCpus_ = false;
};

}  // namespace

GeneratedSbatch generateSbatch(std::uint32_t seed) { return SbatchGenerator(seed).generate(); }

}  // namespace ferry::test
