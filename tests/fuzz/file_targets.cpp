// The files that an administrator writes, and those that a job can overwrite.
#include <unistd.h>

#include "cluster_adapter/output/report.h"
#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/spool/attempt_folder.h"
#include "gateway/config/loader.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"
#include "schema/logic/host_groups.h"
#include "tests/fuzz/tape.h"
#include "tests/fuzz/targets.h"
#include "tests/support/temp_dir.h"

namespace ferry::fuzz {
namespace {

using test::arbitrary;

template <class T>
void writeSpoolFile(Tape& tape, const std::string& path) {
  if (tape.oneIn(4)) return;
  const std::string bytes = "ferry-spool 1\n" + encode(arbitrary<T>(tape));
  test::writeFile(path, tape.oneIn(2) ? damaged(tape, bytes) : bytes);
}

}  // namespace

// The files of a folder, with a '^' between each two.
void configuration(std::string_view input) {
  // So that no #INCLUDE leads out of the folder.
  if (input.find('/') != std::string_view::npos &&
      syntax::upperCase(input).find("INCLUDE") != std::string::npos) {
    return;
  }
  static const test::TempDir dir;
  test::writeFile(dir / "ferry.pub", std::string(64, 'e'));
  for (const char* name : {"ferry.conf", "lsf.conf", "lsb.queues", "lsb.users", "lsb.resources",
                           "lsb.params", "part", "lsb.hosts"}) {
    ::unlink((dir / name).c_str());
    test::writeFile(dir / name, syntax::takeUntil(input, '^'));
  }
  const LoadedConfig loaded = loadConfig(dir.path(), KeyUse::PublicOnly);
  require(std::ranges::any_of(loaded.problems, &Problem::isError) == !loaded.config,
          "there must be either rules or an error");
  if (!loaded.config) return;
  require(loadClientConfig(dir.path()).cluster == loaded.config->cluster, "commands are cut off");
  require(!loaded.config->defaultQueues.empty(), "there is no default queue");
  for (const std::string& queue : loaded.config->defaultQueues)
    require(loaded.config->findQueue(queue) != nullptr, "a default queue does not exist");
  HostGroups groups(loaded.config->hostGroups);
  groups.addHosts(loaded.config->cluster, std::vector<HostClass>{{.names = "n[1-3],gpu1"}});
  for (const HostGroup& group : loaded.config->hostGroups) {
    for (const auto& [cluster, hosts] : groups.hostsOf(group))
      require(std::ranges::all_of(hosts, syntax::isPlainName), "a group has a malformed host");
  }
}

void spool(std::string_view input) {
  Tape tape(input);
  const test::TempDir dir;
  const AttemptFolder folder(dir.path());
  makeNote(folder.file("claim"), "ferry-claim 1 runner " + tape.text().substr(0, 600));
  for (const char* name : {"status", "ended", "result"})
    writeSpoolFile<RunStatus>(tape, folder.file(name));
  writeSpoolFile<RunRequest>(tape, folder.file("request"));
  writeSpoolFile<Assignment>(tape, folder.file("sheet"));

  const auto reply = decode<HelperReply>(encode(folder.state()));
  require(reply.spool != SpoolState::Finished || reply.status->result, "an end has no result");
  require(!livingProcess(reply.process), "a made-up name stands for a process");
  folder.addRequest({.intent = Intent::Kill});
  require(folder.request().intent == Intent::Kill, "a job can fend off a kill");
  tape.carry(arbitrary<HelperReply>(tape));

  const std::optional<Assignment> assignment = folder.assignment();
  if (!assignment || !reply.status) return;
  const JobManifest& manifest = assignment->manifest;
  jobEnvironment(folder, *assignment, reply.status->start, {});
  const Execution execution{Phase::Ended, manifest.account.name, reply.status->start,
                            reply.status->result};
  reportHead({manifest.spec, manifest.details, {.key = manifest.key, .execution = execution}},
             assignment->script);
}

}  // namespace ferry::fuzz
