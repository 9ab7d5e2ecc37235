#include "tests/support/scripted_lsf.h"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <csignal>

#include "platform/child_process.h"

namespace ferry::test {

namespace fs = std::filesystem;

// The commands are copied to where every account can reach them.
ScriptedLsf::ScriptedLsf(LsfFlavour flavour, std::string_view conf) {
  fs::copy(FERRY_SCRIPTED_LSF, binDir());
  writeFile(envDir() + "/lsf.conf", conf);
  for (const char* file : {"calls", "callers", "lock"}) writeFile(inState(file), "");
  for (const char* folder : {"jobs", "faults", "reservations"})
    fs::create_directory(inState(folder));
  if (flavour == LsfFlavour::Ibm) writeFile(inState("ibm"), "");
  for (const char* command : {"/blaunch", "/brsvs", "/brsvadd", "/brsvmod", "/brsvdel"}) {
    if (flavour == LsfFlavour::Relative) fs::remove(binDir() + command);
  }
  setNextId(101);
  for (const auto& entry : fs::recursive_directory_iterator(dir_.path()))
    fs::permissions(entry, fs::perms::all);
}

ScriptedLsf::~ScriptedLsf() {
  const Fd locked = lock();
  for (const auto& job : fs::directory_iterator(inState("jobs"))) {
    const std::string session = readFile(job.path() / "session");
    if (!session.empty()) ::kill(-std::stoi(session), SIGKILL);
  }
  std::error_code ignored;
  fs::remove_all(inState("jobs"), ignored);
}

void ScriptedLsf::addJob(const std::string& id, const std::string& user, const std::string& state,
                         const std::string& name) const {
  const Fd locked = lock();
  const std::string folder = inState("jobs/" + id);
  writeFile(folder + "/user", user);
  writeFile(folder + "/name", name);
  writeFile(folder + "/tasks", "1");
  writeFile(folder + "/stat", state);
  fs::permissions(folder, fs::perms::all);
}

void ScriptedLsf::kill(const std::string& id) const {
  ChildProcess bkill({.words = {binDir() + "/bkill", id},
                      .environment = {"PATH=/usr/bin:/bin", "LSF_ENVDIR=" + envDir()},
                      .folder = "/"});
  if (bkill.wait(60'000) != 0) throw std::runtime_error("bkill failed: " + bkill.errors());
}

void ScriptedLsf::signal(const std::string& id, int number, std::string_view state) const {
  const Fd locked = lock();
  writeFile(inState("jobs/" + id + "/stat"), state);
  checked(::kill(-std::stoi(field(id, "session")), number), "kill");
}

void ScriptedLsf::rename(const std::string& id, const std::string& name) const {
  const Fd locked = lock();
  writeFile(inState("jobs/" + id + "/name"), name);
}

void ScriptedLsf::purge(const std::string& id) const {
  const Fd locked = lock();
  fs::rename(inState("jobs/" + id), inState("jobs/.purged" + id));
}

std::vector<ScriptedLsf::Call> ScriptedLsf::calls(std::string_view command) const {
  std::vector<Call> found;
  std::istringstream lines(readFile(inState("calls")));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    Call call;
    for (std::string word; std::getline(words, word, '\037');) call.push_back(word);
    if (!call.empty() && call.front() == command) found.emplace_back(call.begin() + 1, call.end());
  }
  return found;
}

std::string ScriptedLsf::inState(const std::string& name) const {
  return envDir() + "/state/" + name;
}

std::string ScriptedLsf::fileOf(LsfFault fault) const {
  constexpr std::array kNames{"down",   "hang",       "no_lim",     "hold",    "esub",
                              "silent", "cut_short",  "lose_reply", "forget",  "requeue",
                              "full",   "json_crash", "no_json",    "no_root", "huge"};
  return inState("faults/") + kNames.at(static_cast<std::size_t>(fault));
}

std::string ScriptedLsf::field(const std::string& id, const std::string& name) const {
  return readFile(inState("jobs/" + id + "/" + name));
}

Fd ScriptedLsf::lock() const {
  Fd file = openFile(inState("lock"), O_WRONLY);
  checked(::flock(file.get(), LOCK_EX), "flock");
  return file;
}

}  // namespace ferry::test
