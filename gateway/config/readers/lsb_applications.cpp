// lsb.applications: the profiles that `bsub -app` names.
#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/policy_values.h"
#include "gateway/config/readers/readers.h"
#include "gateway/config/readers/resource_keys.h"

namespace ferry::conf {
namespace {

void readApplication(const Record& record, Config& config, Report& report) {
  ClusterResources& cluster = config.resources;
  Fields fields(record, report);
  std::string name;
  fields.readOrWarn("NAME", "the application is skipped",
                    [&](const Entry& entry) { name = parseName(entry.value); });
  if (name.empty()) {
    report.warn(record.place, "this Application has no usable NAME; it is skipped");
    return;
  }
  if (cluster.applications.contains(name)) {
    report.error(record.place, fmt::format("application {} is already defined", shown(name)));
    return;
  }
  ResourceRules rules = readResourceRules(fields, config, report);
  fields.read("DESCRIPTION", [&](const Entry& entry) { rules.description = entry.value; });
  const std::string closed =
      fields.readOrWarn("USERS", "its jobs are refused", [](const Entry& entry) {
        if (!sameWord(entry.value, "all"))
          throw BadValue("Ferry cannot keep an application to some users");
      });
  if (!closed.empty()) rules.unusable.forAll = closed;
  // A queue's RERUNNABLE is honoured. An application's would override it in either direction, so it
  // cannot be ignored.
  const std::string reruns = fields.readOrWarn(
      "RERUNNABLE", "its jobs are refused",
      [](const Entry&) { throw BadValue("Ferry supports this key only in a queue"); });
  if (!reruns.empty()) rules.unusable.forAll = reruns;
  fields.readOrWarn("PRIORITY", "it is ignored", [&](const Entry& entry) {
    config.policy.applicationPriorities.emplace(name, parseNumber(entry.value));
    rules.settings.push_back({entry.key, entry.value});
  });
  fields.readOrWarn("PLAN", "it is ignored", [&](const Entry& entry) {
    config.policy.applicationPlans.emplace(name, parsePlan(entry.value));
    rules.settings.push_back({entry.key, entry.value});
  });
  fields.warnOfTheRest();
  cluster.applications.emplace(name, std::move(rules));
}

}  // namespace

void readApplications(const Records& records, Config& config, Report& report) {
  for (const Record& record : records) readApplication(record, config, report);
}

}  // namespace ferry::conf
