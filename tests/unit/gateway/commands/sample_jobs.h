#pragma once

#include "gateway/reports/job_listing.h"
#include "schema/job.h"

namespace ferry::test {

inline constexpr std::uint64_t kGiB = std::uint64_t{1} << 30U;

// Seconds after Sat Mar  9 22:35:00 2024, UTC.
inline WallTime at(int seconds) { return WallTime(Seconds(1'710'023'700 + seconds)); }

// As a gateway of 0.2.0 sends it.
inline Verdict worded(std::string cluster, std::string queue, Obstacle obstacle, std::string reason,
                      std::string detail = "", std::string source = "", std::string remedy = "") {
  return {.cluster = std::move(cluster),
          .queue = std::move(queue),
          .obstacle = obstacle,
          .source = std::move(source),
          .givenReason = std::move(reason),
          .givenDetail = std::move(detail),
          .givenRemedy = std::move(remedy)};
}

inline JobView pendingJob(std::uint64_t id, std::string name = "sim") {
  return {.ref = {"", JobId{id}},
          .spec = {.jobClass =
                       std::make_shared<JobClass>(JobClass{"alice", "normal", "default", "", 2}),
                   .name = std::move(name),
                   .fromHost = "login",
                   .submitted = at(0),
                   .named = true},
          .state = JobState::Pending};
}

inline JobView forwardedJob(std::uint64_t id) {
  JobView job = pendingJob(id);
  job.state = JobState::Running;
  job.forwarded = true;
  job.placement = {.key = {"east"},
                   .cluster = "west",
                   .time = at(4),
                   .execution = {.start = RunStart{"n1", 77, at(5), "/w", "/home/alice"}}};
  job.events = {{at(4), EventKind::Forwarded, "west"}, {at(5), EventKind::Started}};
  return job;
}

inline JobView endedJob(std::uint64_t id, std::int32_t exitCode) {
  JobView job = forwardedJob(id);
  job.state = exitCode == 0 ? JobState::Done : JobState::Exited;
  job.result = {.time = at(65), .hasExitCode = true, .exitCode = exitCode, .cpuTime = Millis(1500)};
  return job;
}

inline JobView asElement(JobView job, std::uint32_t index) {
  job.ref.index = index;
  return job;
}

inline JobView arrayJob(std::uint64_t id, ArrayStatus status) {
  JobView job = pendingJob(id);
  job.array = std::move(status);
  return job;
}

inline std::string listed(const std::unique_ptr<JobListing>& listing,
                          const std::vector<JobView>& jobs) {
  for (const JobView& job : jobs) listing->add(job);
  return listing->finish();
}

// The output of `-o FORMAT -noheader`.
inline CustomOutput rowsOf(const std::string& format) {
  return {.format = syntax::parseOutputFormat(format), .style = {.header = false}};
}

inline std::string fields(const std::string& format, const JobView& job) {
  return listed(customListing(rowsOf(format), {.now = at(100)}), {job});
}

}  // namespace ferry::test
