#include "gateway/syntax/submit/text_options.h"

#include <utility>

#include "gateway/syntax/dependency.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"

namespace ferry::syntax {

void keepOptionAsText(const Option& option, Submit& submit) {
  const std::string_view text = trim(option.value);
  if (option.name == "gpu") submit.resources.gpuText = text;
  if (option.name == "m") submit.resources.hostsText = text;
  if (option.name == "M") submit.resources.memoryLimitText = text;
  if (option.name == "U") submit.reservationText = text;
  if (option.name == "aps") submit.apsText = text;
}

void upgradeTextOptions(Submit& submit) {
  ResourceOptions& resources = submit.resources;
  const std::vector<std::string> requirements = std::exchange(resources.requirementTexts, {});
  const std::string gpu = std::exchange(resources.gpuText, {});
  const std::string hosts = std::exchange(resources.hostsText, {});
  const std::string memoryLimit = std::exchange(resources.memoryLimitText, {});
  const std::string reservation = std::exchange(submit.reservationText, {});
  const std::string aps = std::exchange(submit.apsText, {});
  if (resources.requirements.empty()) {
    checkRequirementBounds(requirements);
    for (const std::string& text : requirements)
      resources.requirements.push_back(parseRequirement(text, {}));
  }
  if (!resources.gpu.asked && !gpu.empty()) resources.gpu = parseGpu(gpu, {});
  if (resources.hosts.empty()) resources.hosts = parseHosts(hosts);
  if (!resources.memoryLimit && !memoryLimit.empty())
    resources.memoryLimit = parseMemoryLimit(memoryLimit, {}).stated;
  if (!submit.priority) submit.priority = parsePriority(submit.priorityText);
  if (!submit.reservation && !reservation.empty())
    submit.reservation = parseReservationName(reservation);
  if (submit.aps.kind == ApsKind::None && !aps.empty()) submit.aps = parseApsOverride(aps);
  if (submit.dependency.empty() && !submit.details.dependency.empty())
    submit.dependency = parseDependency(submit.details.dependency);
}

void upgradeTextOptions(RequestBody& request) {
  if (auto* submit = std::get_if<Submit>(&request)) upgradeTextOptions(*submit);
  if (auto* modify = std::get_if<ModifyJob>(&request)) upgradeTextOptions(modify->values);
  if (auto* batch = std::get_if<SubmitMany>(&request)) {
    for (Submit& job : batch->jobs) upgradeTextOptions(job);
  }
}

}  // namespace ferry::syntax
