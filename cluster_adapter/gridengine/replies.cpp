#include "cluster_adapter/gridengine/replies.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "cluster_adapter/text.h"
#include "schema/bounds.h"

namespace ferry::gridengine {
namespace {

constexpr auto kNotFound = std::string_view::npos;
// Measured free memory is rounded down to this, so that the capacity does not change at each poll.
constexpr std::uint64_t kMemoryStep = 256 * bounds::kMiB;

// qstat escapes every `<` in a value, and none of the elements read here holds another of its own
// name. So a search for the tags is enough to find them.
struct Element {
  std::string_view attributes;
  std::string_view content;
};

std::vector<Element> elementsIn(std::string_view xml, std::string_view name) {
  const std::string opening = fmt::format("<{}", name);
  const std::string closing = fmt::format("</{}>", name);
  std::vector<Element> found;
  for (std::size_t at = xml.find(opening); at != kNotFound; at = xml.find(opening)) {
    xml.remove_prefix(at + opening.size());
    if (!xml.starts_with('>') && !xml.starts_with(' ')) continue;
    const std::size_t start = xml.find('>');
    const std::size_t end = xml.find(closing, start);
    if (end == kNotFound) break;
    found.push_back({xml.substr(0, start), xml.substr(start + 1, end - start - 1)});
  }
  return found;
}

// Returns the content of the first element of that name, or an empty text.
std::string_view contentOf(std::string_view xml, std::string_view name) {
  const std::vector<Element> found = elementsIn(xml, name);
  return found.empty() ? "" : found.front().content;
}

std::string_view attributeOf(const Element& element, std::string_view name) {
  const std::string opening = fmt::format(" {}=\"", name);
  const std::size_t at = element.attributes.find(opening);
  if (at == kNotFound) return "";
  const std::string_view rest = element.attributes.substr(at + opening.size());
  return rest.substr(0, rest.find('"'));
}

bool endsWithTag(std::string_view xml, std::string_view name) {
  return xml.substr(0, xml.find_last_not_of(" \r\n") + 1).ends_with(fmt::format("</{}>", name));
}

// Undoes the escapes, and makes the text one short line.
std::string messageOf(std::string_view escaped) {
  std::string text(escaped.substr(0, bounds::kNameBytes));
  for (const auto& [entity, plain] : std::initializer_list<std::pair<std::string_view, char>>{
           {"&apos;", '\''}, {"&quot;", '"'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}}) {
    for (std::size_t at = text.find(entity); at != kNotFound; at = text.find(entity, at + 1))
      text.replace(at, entity.size(), 1, plain);
  }
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  return text;
}

// Such as `23.251G`, `0.000` or `infinity`.
std::uint64_t bytesOf(std::string_view text) {
  constexpr double kMost = 0x1p62;
  constexpr int kBitsPerUnit = 10;
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  const std::size_t unit = text.empty() ? kNotFound : std::string_view("KMGT").find(text.back());
  if (unit != kNotFound) number = std::ldexp(number, kBitsPerUnit * static_cast<int>(unit + 1));
  return number > 0 ? static_cast<std::uint64_t>(std::min(number, kMost)) : 0;
}

// Grid Engine starts no job in a queue instance that has any state letter at all.
HostState hostStateOf(std::string_view letters) {
  if (letters.empty()) return HostState::Open;
  return mentions(letters, {"u"}) ? HostState::Unavailable : HostState::Closed;
}

QueueInstance instanceOf(std::string_view xml) {
  xml = xml.substr(0, xml.find("<job_list"));
  const std::string_view name = contentOf(xml, "name");
  QueueInstance one{.queue = std::string(name.substr(0, name.find('@'))),
                    .host = std::string(name.substr(name.find('@') + 1)),
                    .state = hostStateOf(contentOf(xml, "state")),
                    .slots = leadingNumber(contentOf(xml, "slots_total")),
                    .usedSlots = leadingNumber(contentOf(xml, "slots_used")),
                    .freeMemoryBytes = UINT64_MAX,
                    .loadAverage = std::string(contentOf(xml, "load_avg"))};
  one.freeSlots = one.slots - std::min(one.slots, one.usedSlots);
  for (const Element& resource : elementsIn(xml, "resource")) {
    const std::string_view which = attributeOf(resource, "name");
    if (which == "slots") {
      one.freeSlots = std::min(one.freeSlots, leadingNumber(resource.content));
    } else if (which == "mem_total") {
      one.memoryBytes = bytesOf(resource.content);
    } else if (isOneOf(which, {"s_rt", "h_rt"})) {
      const Seconds limit = durationOf(resource.content);
      if (limit == Seconds(0)) continue;
      one.hasSoftLimit |= which == "s_rt";
      one.runLimit = one.runLimit == Seconds(0) ? limit : std::min(one.runLimit, limit);
    } else {
      const std::uint64_t bytes = bytesOf(resource.content);
      const bool measured = mentions(attributeOf(resource, "type"), {"l", "L"});
      one.freeMemoryBytes =
          std::min(one.freeMemoryBytes, bytes - (measured ? bytes % kMemoryStep : 0));
    }
  }
  one.freeMemoryBytes = std::min(one.freeMemoryBytes, one.memoryBytes);
  return one;
}

JobDetail detailOf(std::string_view xml) {
  JobDetail detail{.error = messageOf(contentOf(xml, "QIM_message"))};
  const std::string_view context = contentOf(xml, "JB_context");
  const std::size_t at = context.find(fmt::format("<VA_variable>{}</VA_variable>", kTagVariable));
  if (at != kNotFound) detail.tag = contentOf(context.substr(at), "VA_value");
  return detail;
}

}  // namespace

BackendStatus submissionOf(const CommandOutcome& outcome) {
  constexpr int kTooManyJobsExit = 25;
  // A site's submission verifier may print lines first.
  for (const std::string_view line : linesOf(outcome.out)) {
    if (line.find_first_not_of("0123456789") == kNotFound)
      return {.state = BackendState::Pending, .backendId = std::string(line)};
  }
  if (outcome.succeeded()) return {.problem = "qsub: its reply names no job"};
  if (outcome.exitCode == kTooManyJobsExit)
    return refusedForNow("max_jobs or max_u_jobs is reached");
  if (!outcome.exitCode || mentions(outcome.err, {"commlib", "qmaster", "gdi", "GDI"}))
    return {.problem = outcome.complaint()};
  return {.state = BackendState::Absent, .reason = outcome.complaint()};
}

std::string listedResources(const std::vector<MemoryConsumable>& memory) {
  std::string names = "slots,s_rt,h_rt,mem_total";
  for (const MemoryConsumable& one : memory) names += ',' + one.name;
  return memory.empty() ? fmt::format("{},{}", names, kFreeMemory) : names;
}

std::optional<Listing> listingOf(std::string_view xml) {
  if (!mentions(xml, {"<queue_info"}) || !endsWithTag(xml, "job_info")) return std::nullopt;
  Listing listing;
  for (const Element& job : elementsIn(xml, "job_list")) {
    const std::string_view id = contentOf(job.content, "JB_job_number");
    const std::string_view name = contentOf(job.content, "JB_name");
    JobRow row{.user = std::string(contentOf(job.content, "JB_owner")),
               .state = std::string(contentOf(job.content, "state"))};
    if (id.empty() || row.user.empty() || row.state.empty()) return std::nullopt;
    if (name.starts_with(kNamePrefix)) row.tag = name.substr(kNamePrefix.size());
    // A parallel job is listed in each of its queue instances.
    listing.jobs.emplace(id, std::move(row));
  }
  for (const Element& instance : elementsIn(xml, "Queue-List")) {
    listing.instances.push_back(instanceOf(instance.content));
    if (listing.instances.back().state != HostState::Unavailable) continue;
    for (const Element& id : elementsIn(instance.content, "JB_job_number")) {
      if (const auto job = listing.jobs.find(id.content); job != listing.jobs.end())
        job->second.hostIsAway = true;
    }
  }
  return listing;
}

std::optional<JobDetailsById> detailsOf(std::string_view xml) {
  constexpr std::string_view kStart = "<JB_job_number>";
  JobDetailsById details;
  if (endsWithTag(xml, "unknown_jobs")) return details;
  if (!endsWithTag(xml, "detailed_job_info")) return std::nullopt;
  for (std::size_t at = xml.find(kStart); at != kNotFound;) {
    const std::size_t next = xml.find(kStart, at + 1);
    const std::string_view job = xml.substr(at, next - at);
    details.emplace(contentOf(job, "JB_job_number"), detailOf(job));
    at = next;
  }
  return details;
}

}  // namespace ferry::gridengine
