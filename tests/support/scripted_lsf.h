// Scripts that answer as LSF's commands are documented to, really run their jobs, and fail on
// demand. They are no evidence of what a real LSF does.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "tests/support/temp_dir.h"

namespace ferry::test {

enum class LsfFlavour : std::uint8_t { Ibm, Relative };

enum class LsfFault : std::uint8_t {
  Down,       // mbatchd does not answer. Jobs run on.
  Hang,       // Calls to mbatchd stand still.
  NoLim,      // lshosts fails.
  Hold,       // No job starts.
  Esub,       // bsub refuses every job.
  Silent,     // bjobs succeeds and prints nothing.
  CutShort,   // bjobs succeeds and leaves out the end of its list.
  LoseReply,  // Once: bsub queues the job, then fails.
  Forget,     // Once: bsub acknowledges a job that it does not make.
  Requeue,    // Once: bjobs shows pending jobs as EXIT.
  Full,       // bsub finds that the user has too many pending jobs.
  JsonCrash,  // bjobs -json dies of a signal if it has a job to list.
  NoJson,     // bjobs has neither -o nor -json.
  NoRoot,     // mbatchd and LIM refuse root, as with LSF_ROOT_USER=N.
  Huge,       // There are 100,000 further hosts.
};

// The queues are `normal`, `long`, and `small` with one slot for each user. The relative has no
// reservations and no blaunch. Jobs run on n1 and n2, which have 4 slots and 16 GiB each.
// The host `big` has 8 slots, 64 GiB, the resources bigmem and Mem24, and in IBM's flavour 2 GPUs;
// one slot and one GPU are in use. In that flavour n1 and n2 are a condensed group, and bigmem
// is an exclusive resource. Each job is a folder with a file for each field.
class ScriptedLsf {
 public:
  using Call = std::vector<std::string>;

  // `conf` is its lsf.conf.
  explicit ScriptedLsf(LsfFlavour flavour,
                       std::string_view conf = "LSF_UNIT_FOR_LIMITS=MB\nLSB_MOD_ALL_JOBS=Y\n");
  ScriptedLsf(const ScriptedLsf&) = delete;
  ScriptedLsf& operator=(const ScriptedLsf&) = delete;
  // Kills its jobs.
  ~ScriptedLsf();

  [[nodiscard]] std::string binDir() const { return dir_ / "bin"; }
  [[nodiscard]] std::string envDir() const { return dir_ / "conf"; }

  void begin(LsfFault fault) const { writeFile(fileOf(fault), ""); }
  void end(LsfFault fault) const { std::filesystem::remove(fileOf(fault)); }
  [[nodiscard]] bool has(LsfFault fault) const { return std::filesystem::exists(fileOf(fault)); }

  // A job that is only ever listed.
  void addJob(const std::string& id, const std::string& user, const std::string& state,
              const std::string& name) const;
  void setNextId(int id) const { writeFile(inState("next_id"), std::to_string(id)); }
  // As an administrator's bkill.
  void kill(const std::string& id) const;
  // As a preemption and its end. Both reach only the runner's process group.
  void suspend(const std::string& id, int number = SIGSTOP) const { signal(id, number, "SSUSP"); }
  void resume(const std::string& id) const { signal(id, SIGCONT, "RUN"); }
  // As `bmod -J`.
  void rename(const std::string& id, const std::string& name) const;
  // Drops every record of the job. If it runs, it runs on.
  void purge(const std::string& id) const;

  // Empty if there is no such job.
  [[nodiscard]] std::string stateOf(const std::string& id) const { return field(id, "stat"); }
  // A line `COMMAND UID` for each call that a daemon has accepted.
  [[nodiscard]] std::string callers() const { return readFile(inState("callers")); }
  // The arguments of each call of the command so far.
  [[nodiscard]] std::vector<Call> calls(std::string_view command) const;

 private:
  void signal(const std::string& id, int number, std::string_view state) const;
  [[nodiscard]] std::string inState(const std::string& name) const;
  [[nodiscard]] std::string fileOf(LsfFault fault) const;
  [[nodiscard]] std::string field(const std::string& id, const std::string& name) const;
  [[nodiscard]] Fd lock() const;

  TempDir dir_;
};

}  // namespace ferry::test
