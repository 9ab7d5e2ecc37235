// LSF's `blaunch`, which the runner program is when it is called by that name.
#pragma once

#include <span>
#include <string>

#include "cluster_adapter/runner/parallel/allocation.h"
#include "cluster_adapter/runner/parallel/children.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Runs a command on hosts of the job that this process belongs to, and returns the exit code.
int blaunch(std::span<const std::string> words, std::vector<std::string> environment);

// Reads the job's tasks from its host file, since a job may have changed its variables. Throws
// std::runtime_error.
Allocation allocationIn(const AttemptFolder& folder);

// Passes signals on to the children as blaunch does, and returns their exit code.
int awaitChildren(Children& children, const AttemptFolder& folder);

// For a job in a container that has several hosts: see launch_relay.h. Throws std::exception.
void offerLaunchRelay(const AttemptFolder& folder, const JobManifest& manifest, int callersOwn);

}  // namespace ferry
