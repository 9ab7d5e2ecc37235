#include "cluster_adapter/runner/backend_node.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "cluster_adapter/registry/backends.h"
#include "platform/host.h"

namespace ferry {
namespace {

[[noreturn]] void throwUnregistered(BackendId id) {
  throw std::invalid_argument(fmt::format("no back end has the number {}", id.value));
}

}  // namespace

std::vector<AgentLauncher> BackendNode::launchers(const AgentRequest& request,
                                                  Variables& /*environment*/) const {
  const std::string& here = request.allocation.front().host;
  for (const std::string& host : request.hosts) {
    if (host == here) continue;
    throw std::runtime_error(fmt::format(
        "this cluster's back end starts tasks only on the job's first host, not on <{}>", host));
  }
  AgentLauncher launcher{request.agent, {here}};
  launcher.words.push_back(here);
  return {launcher};
}

SignalMeaning BackendNode::meaningOf(int signal) const {
  if (signal == SIGTERM || signal == SIGINT) return SignalMeaning::Terminate;
  return signal == SIGUSR2 ? SignalMeaning::RunLimitWarning : SignalMeaning::None;
}

const BackendNode& backendNode(BackendId id) {
  switch (id.value) {
#define FERRY_BACKEND(number, folder) \
  case number:                        \
    return folder::node();
#include "cluster_adapter/registry/backends.inc"
#undef FERRY_BACKEND
    default:
      throwUnregistered(id);
  }
}

bool isUnderScheduler(const JobManifest& manifest) {
  const BackendTraits* traits = findBackend(manifest.adapter);
  if (traits == nullptr) throwUnregistered(manifest.adapter);
  return traits->queuesJobs;
}

bool describesAnyBackendsJob(std::string_view name) {
  return std::ranges::any_of(backends(), [&](const BackendTraits& backend) {
    return backendNode(backend.id).describesJob(name);
  });
}

bool runAsAnyBackendsHook() {
  const Variables environment = variablesOf(ownEnvironment());
  return std::ranges::any_of(backends(), [&](const BackendTraits& backend) {
    return backendNode(backend.id).runAsHook(environment);
  });
}

}  // namespace ferry
