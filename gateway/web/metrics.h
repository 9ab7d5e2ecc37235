// Builds the text of `/metrics`, in Prometheus's format. Only metrics.cpp includes prometheus-cpp.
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

// Histograms of the gateway's timings. Any thread may use them.
class Histograms {
 public:
  Histograms();

  void observe(Timed what, std::chrono::duration<double> time);
  [[nodiscard]] std::string text() const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::vector<prometheus::Histogram*> histograms_;  // Indexed by Timed. The registry owns them.
};

// Labels hold only names from the configuration, never a user's or a job's.
std::string gaugesText(const Overview& overview);

}  // namespace ferry::web
