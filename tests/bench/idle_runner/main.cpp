// Stands in for the runner where a benchmark needs more running jobs than one machine could
// measure. It reports that its job has started, and then only waits.
#include <unistd.h>

#include <iostream>

#include "cluster_adapter/spool/attempt_folder.h"
#include "platform/host.h"

int main(int argc, char** argv) try {
  const ferry::AttemptFolder folder(argc == 2 ? argv[1] : "");
  if (!folder.claimAsRunner()) return 1;
  folder.writeStatus({.start = {.host = "node", .time = ferry::wallNow()}});
  return ::pause();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
