// Shows a job's copy of its workspace under the original's path, by the kernel's namespaces. It
// needs no privilege.
#pragma once

#include "cluster_adapter/spool/attempt_folder.h"
#include "platform/files/folder_identity.h"

namespace ferry {

// Affects this process and its descendants, and does nothing if they see the copy there already.
// The folders above the workspace that this node lacks are read-only, so that a job which writes
// beside its workspace fails and does not lose its result. If the node's own folder cannot take a
// mount point, that folder's list of entries becomes read-only too. The process must have one
// thread. Throws std::exception.
void mountWorkspace(const AttemptFolder& folder, const Workspace& workspace);

// Tries that in a child process.
bool canMountWorkspace(const AttemptFolder& folder, const Workspace& workspace);

// Whether this host lets an ordinary user do it at all. It changes this process for good.
bool hostAllowsMounts();

// Enters a new user namespace, and the other kinds in `flags`, as a user with these numbers.
void enterUserNamespace(int flags, uid_t uid, gid_t gid);

}  // namespace ferry
