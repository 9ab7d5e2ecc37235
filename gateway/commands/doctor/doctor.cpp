#include "gateway/commands/doctor/doctor.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gateway/commands/admin/setup.h"
#include "gateway/commands/session.h"
#include "gateway/documents/json.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "platform/version.h"

namespace ferry {
namespace {

using doctor::Finding;
using doctor::Findings;

// As text, it prints each finding as soon as it is added, since the probes take time.
class DoctorReport {
 public:
  explicit DoctorReport(Format format) : format_(format) {}

  void add(const Findings& findings) {
    findings_.insert(findings_.end(), findings.begin(), findings.end());
    if (format_ == Format::Json) return;
    for (const Finding& finding : findings) {
      print(fmt::format("{:<6} {}\n", labelOf(finding), printable(finding.text)));
      if (!finding.remedy.empty()) print(fmt::format("       -> {}\n", printable(finding.remedy)));
    }
  }

  [[nodiscard]] int conclude() const {
    const auto faults = std::ranges::count(findings_, Finding::Kind::Fault, &Finding::kind);
    if (format_ == Format::Json) {
      print(dumped({{"faults", faults}, {"findings", listOf(findings_, toJson)}}));
    } else {
      print(faults == 0 ? "\nNo fault found.\n" : fmt::format("\n{} fault(s) found.\n", faults));
    }
    return faults == 0 ? 0 : 1;
  }

 private:
  static std::string_view labelOf(const Finding& finding) {
    constexpr std::array kLabels{"ok", "note", "FAULT"};
    return kLabels.at(static_cast<std::size_t>(finding.kind));
  }

  static Json toJson(const Finding& finding) {
    return {{"kind", syntax::lowerCase(labelOf(finding))},
            {"text", printable(finding.text)},
            {"remedy", textOrNull(finding.remedy)}};
  }

  Format format_;
  Findings findings_;
};

Findings checkConfiguration(const std::string& envDir) {
  const LoadedConfig loaded = checkConfig(envDir);
  Findings findings;
  if (loaded.config)
    findings.push_back(doctor::sound("The configuration in " + envDir + " is usable"));
  for (const Problem& problem : loaded.problems) {
    const std::string text = fmt::format("{}: {}", problem.source, problem.message);
    findings.push_back(problem.isError
                           ? doctor::fault(text, "mend that, then run `badmin reconfig`")
                           : doctor::note(text, ""));
  }
  return findings;
}

Findings checkQueues(const Overview& overview, const QueueList& configured) {
  Findings findings;
  for (const auto& [queue, cluster, jobs] : overview.jobs) {
    if (!cluster.empty() || jobs.pending + jobs.held == 0 ||
        std::ranges::count(configured.queues, queue, &QueueStatus::name) > 0)
      continue;
    findings.push_back(doctor::fault(
        fmt::format("{} job(s) wait in queue {}, which is no longer configured",
                    jobs.pending + jobs.held, queue),
        fmt::format("put it back, or move them with `bswitch -q {} -u all QUEUE 0`", queue)));
  }
  return findings;
}

// A gateway of an earlier release gives no cause when it refuses this release's version of the
// protocol. It is recognised by answering the oldest version instead.
bool isEarlierGateway() {
  const auto answers = [](std::uint32_t version) {
    try {
      clientWithoutRetries(version).clusters();
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  return !answers(kClientProtocolVersion) && answers(kOldestClientProtocolVersion);
}

std::string remedyForRefusal(const RequestFailed& refusal) {
  if (refusal.kind() == FailureKind::PermissionDenied)
    return "run the doctor as a user whom the gateway serves";
  if (refusal.kind() == FailureKind::Refused && isEarlierGateway())
    return "the gateway is of an earlier release than this command; restart it";
  return "mend what the refusal names, then run the doctor again";
}

void checkRunningGateway(DoctorReport& report, std::optional<Seconds> probeFor) {
  try {
    Client client = clientWithoutRetries();
    const Overview overview = client.overview();
    report.add(doctor::checkGateway(overview, release()));
    report.add(checkQueues(overview, client.queues()));
    report.add(doctor::checkPeers(overview));
    if (probeFor) report.add(doctor::probeRoutes(client, overview.federation, *probeFor));
    // The overview is fetched again after the probes, since their jobs have shown which folders
    // each peer's nodes see.
    report.add(doctor::checkSharing(probeFor ? client.overview() : overview));
  } catch (const GatewayAway& absence) {
    report.add(
        {doctor::fault(absence.what(),
                       "start it, as with `systemctl start ferryd`; its log says why it stopped")});
  } catch (const RequestFailed& refusal) {
    report.add({doctor::fault(refusal.what(), remedyForRefusal(refusal))});
  } catch (const std::runtime_error& error) {
    report.add({doctor::fault(fmt::format("The gateway cannot be asked: {}", error.what()),
                              "mend the faults above first")});
  }
}

}  // namespace

int runDoctor(std::optional<Seconds> probeFor, Format format) {
  const std::string envDir = envDirFromEnvironment();
  DoctorReport report(format);
  report.add(checkConfiguration(envDir));
  if (const LoadedConfig loaded = loadConfig(envDir, KeyUse::PublicOnly); loaded.config) {
    report.add(doctor::checkModes(*loaded.config));
    report.add(doctor::checkDisks(*loaded.config));
  }
  checkRunningGateway(report, probeFor);
  return report.conclude();
}

}  // namespace ferry
