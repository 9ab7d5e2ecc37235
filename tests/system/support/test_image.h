// Container images that a test makes for itself, from a static busybox.
#pragma once

#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {

// `deploy/check` puts Apptainer here, since Debian 12 has no package of it.
inline constexpr const char* kPathWithRuntimes = "PATH=$PATH:/var/cache/ferry/conda/apptainer/bin";

inline std::optional<std::string> whyNoContainers(const Cluster& cluster,
                                                  const std::string& runtime) {
  if (std::string_view(FERRY_CXX_FLAGS).find("-fsanitize") != std::string_view::npos)
    return "This test needs a runner that is linked statically.";
  if (cluster
          .run(fmt::format("{}; command -v {} && ! ldd /bin/busybox", kPathWithRuntimes, runtime))
          .exitCode != 0)
    return "This test needs busybox-static and " + runtime + ", which deploy/check installs.";
  return std::nullopt;
}

// Makes an image file in the user's home folder, and returns its path. Inside, /etc/edition holds
// `edition`, and IMAGE_SAYS is `hello`.
inline std::string makeImage(const User& user, const std::string& runtime,
                             const std::string& edition) {
  const std::string root = fmt::format(
      "rm -rf root; mkdir -p root/bin root/etc root/tmp root/proc root/dev root/sys; cp "
      "/bin/busybox root/bin; "
      "for name in $(busybox --list | grep -vx busybox); do ln -s busybox root/bin/$name; done; "
      "echo {} > root/etc/edition; touch root/etc/passwd root/etc/group",
      edition);
  const char* pack =
      runtime == "podman"
          ? R"sh(tar -C root --owner=0 --group=0 -cf layer.tar .
                 printf '{"architecture":"%s","os":"linux","config":{"Env":["PATH=/bin","IMAGE_SAYS=hello"]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
                   $(dpkg --print-architecture) $(sha256sum < layer.tar | cut -c-64) > config.json
                 echo '[{"Config":"config.json","Layers":["layer.tar"]}]' > manifest.json
                 tar -cf image manifest.json config.json layer.tar; rm manifest.json config.json layer.tar)sh"
          : R"sh(mkdir -p root/.singularity.d/env; echo 'export IMAGE_SAYS=hello' > root/.singularity.d/env/90-environment.sh
                 apptainer --silent build --force image root)sh";
  user.output(fmt::format("set -e; export HOME=$PWD {}; {}; {}; rm -rf root", kPathWithRuntimes,
                          root, pack));
  return user.path("image");
}

}  // namespace ferry::test
