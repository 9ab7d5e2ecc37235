// LSF's `blaunch`, which the runner program is when it is called by that name.
#pragma once

#include <span>
#include <string>

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Runs a command on hosts of the job that this process belongs to, and returns the exit code.
int blaunch(std::span<const std::string> words);

// For a job in a container that has several hosts: see launch_relay.h. Throws std::exception.
void offerLaunchRelay(const AttemptFolder& folder, const JobManifest& manifest, int callersOwn);

}  // namespace ferry
