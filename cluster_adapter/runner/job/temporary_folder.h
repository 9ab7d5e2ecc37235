// The folder of LSB_SET_TMPDIR, which lasts as long as the job and its post-execution command.
#pragma once

#include <string>

#include "schema/orders.h"

namespace ferry {

class TemporaryFolder {
 public:
  // Makes it, and adds its variable to the manifest's. Throws std::system_error.
  explicit TemporaryFolder(JobManifest& manifest);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

 private:
  std::string path_;
};

}  // namespace ferry
