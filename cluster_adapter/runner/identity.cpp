#include "cluster_adapter/runner/identity.h"

#include <fmt/core.h>
#include <grp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "platform/spawn.h"
#include "schema/bounds.h"
#include "schema/helper.h"
#include "schema/wire/codec.h"

namespace ferry {

void become(const Account& account) {
  std::vector<gid_t> groups;
  for (const Gid group : account.groups) groups.push_back(group.value);
  const uid_t uid = account.uid.value;
  const gid_t gid = account.gid.value;
  // The root of a user namespace may be unable to set groups, and has none to lose.
  const bool changed = (::setgroups(groups.size(), groups.data()) == 0 || uid == 0) &&
                       ::setgid(gid) == 0 && ::setuid(uid) == 0;
  if (!changed) throwErrno(fmt::format("cannot act as {} (uid {})", account.name, uid));
}

void becomeBackendCommand() try {
  constexpr int kStreams = 3;
  for (int stream = 0; stream < kStreams; ++stream)
    checked(::dup2(kFirstHandedFd + 1 + stream, stream), "dup2");
  auto call = decode<CommandCall>(readUpTo(kFirstHandedFd, bounds::kClientFrameBytes));
  ::closefrom(kFirstHandedFd);
  if (::geteuid() == 0 && !call.account.name.empty()) become(call.account);
  // The command dies with the gateway, since nothing else would time it out. A change of user
  // clears this setting, so it must come after that.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::vector<char*> environment = nullTerminated(call.environment);
  // The search for the program reads this process's own PATH.
  environ = environment.data();
  ::execvp(call.words.at(0).c_str(), nullTerminated(call.words).data());
  throwErrno(call.words.front());
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  ::_exit(kCannotRunExit);
}

}  // namespace ferry
