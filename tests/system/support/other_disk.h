// The fixture of the system tests in which west has a disk of its own for the home folders.
#pragma once

#include "tests/system/support/federation.h"

namespace ferry::test {

// Each user has a home at west too, under the same path, as at two sites that were set up alike.
class OtherDisk : public RootFederation {
 protected:
  void SetUp() override {
    RootFederation::SetUp();
    if (!IsSkipped()) east.output("cp -a home west-home");
  }

  void startApart() {
    startWithMounts(west, "mount --bind west-home home");
    start();
  }

  // Where the test finds what west has under that name in ann's home.
  [[nodiscard]] std::string atWest(const std::string& file) const {
    return machine.dir() / ("west-home/ann/" + file);
  }

  [[nodiscard]] std::string story(const std::string& id) const {
    return ann.output("bjobs -UF " + shellWord(id));
  }
};

}  // namespace ferry::test
