// `/metrics`, in Prometheus's text format. prometheus-cpp's headers stay inside.
#pragma once

#include <chrono>
#include <memory>

#include "schema/client.h"

namespace prometheus {
class Registry;
class Histogram;
}  // namespace prometheus

namespace ferry::web {

enum class Timed : std::uint8_t { Forward, Commit, Backend };

// Any thread may use it.
class Histograms {
 public:
  Histograms();

  void observe(Timed what, std::chrono::duration<double> time);
  [[nodiscard]] std::string text() const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::vector<prometheus::Histogram*> histograms_;  // By Timed. The registry owns them.
};

// Labels hold only names from the configuration, never a user's or a job's.
std::string gaugesText(const Overview& overview);

}  // namespace ferry::web
