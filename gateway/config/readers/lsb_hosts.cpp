// lsb.hosts: the host groups.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/readers.h"
#include "gateway/syntax/resources/resource_words.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry::conf {
namespace {

constexpr std::size_t kMaxHostGroupDepth = 64;

class HostGroupReader {
 public:
  HostGroupReader(Config& config, Report& report) : config_(config), report_(report) {}

  void read(const Record& record) {
    const std::size_t errorsBefore = report_.errors();
    HostGroup group;
    depth_ = 1;
    Fields fields(record, report_);
    fields.require("GROUP_NAME", [&](const Entry& entry) { group.name = nameIn(entry.value); });
    fields.require("GROUP_MEMBER", [&](const Entry& entry) {
      for (const std::string_view word : parseWords(entry.value)) addMember(word, group);
    });
    fields.set("GROUP_ADMIN", group.admins,
               [](std::string_view text) { return trim(unwrap(text, '(', ')')); });
    // It only shortens listings, and Ferry lists every host.
    fields.read("CONDENSE", [](const Entry& entry) { parseYesNo(entry.value); });
    fields.ignoreTheRest();
    // Groups that name this one must not be used without it.
    if (report_.errors() > errorsBefore) {
      broken_.push_back(group.name);
      return;
    }
    depths_[group.name] = depth_;
    config_.hostGroups.push_back(std::move(group));
  }

 private:
  [[nodiscard]] std::string nameIn(const std::string& text) const {
    if (config_.hostGroups.size() == bounds::kHostGroups)
      throw BadValue(fmt::format("this group is past the bound of {}", bounds::kHostGroups));
    if (!syntax::isPlainName(text) || text == "all" || text == "others" || text == "allremote")
      throw BadValue(fmt::format("{} is not a name that `bsub -m` takes for a group", shown(text)));
    if (text == config_.cluster || config_.findPeer(text) != nullptr)
      throw BadValue(fmt::format("{} is the name of a cluster", shown(text)));
    if (depths_.contains(text))
      throw BadValue(fmt::format("group {} is already defined", shown(text)));
    return text;
  }

  void addMember(std::string_view word, HostGroup& group) {
    if (word == "!") throw BadValue("Ferry does not ask egroup for hosts");
    group.text.append(group.text.empty() ? "" : " ").append(withoutSlash(word));
    HostGroupMember member{.excluded = word.starts_with('~')};
    std::string_view cluster = withoutSlash(word.substr(member.excluded ? 1 : 0));
    member.name = syntax::takeUntil(cluster, '@');
    if (!cluster.empty()) member.cluster = parseClusterName(cluster);
    if (isOneOf(member.name, broken_))
      throw BadValue(fmt::format("group {} has an error", shown(member.name)));
    if (member.name == "allremote") {
      for (const auto& [peer, settings] : config_.peers)
        group.members.push_back({.cluster = peer, .excluded = member.excluded});
      return;
    }
    if (member.name == "all") {
      member.name.clear();
      if (cluster.empty()) member.cluster = config_.cluster;
    } else if (const auto inner = depths_.find(member.name);
               inner != depths_.end() && cluster.empty()) {
      member.isGroup = true;
      group.text += '/';
      depth_ = std::max(depth_, inner->second + 1);
      if (depth_ > kMaxHostGroupDepth)
        throw BadValue(fmt::format("groups are nested past {} levels", kMaxHostGroupDepth));
    } else {
      member.name = patternIn(std::move(member.name));
    }
    group.members.push_back(std::move(member));
  }

  // A range is written as `n[1-4]` or `n[1:4]`.
  std::string patternIn(std::string text) {
    std::ranges::replace(text, ':', '-');
    const std::vector<std::string> names = expandHostList(text);
    const auto isName = [](std::string name) {
      std::ranges::replace(name, '*', 'x');
      return syntax::isPlainName(name);
    };
    if (names.empty() || !std::ranges::all_of(names, isName))
      throw BadValue(fmt::format("{} is not a host, a pattern or a group above", shown(text)));
    // A pattern is tried on every host, so it costs as much as many names.
    constexpr std::size_t kPatternCost = 100;
    constexpr std::size_t kMostCost = 10 * bounds::kHosts;
    const std::size_t cost =
        names.size() * (text.find('*') == std::string::npos ? 1 : kPatternCost);
    cost_ += cost;
    if (cost_ > kMostCost) {
      throw BadValue(fmt::format("the groups are past the bound of {} names, or {} patterns",
                                 kMostCost, kMostCost / kPatternCost));
    }
    return text;
  }

  Config& config_;
  Report& report_;
  std::map<std::string, std::size_t> depths_;
  std::vector<std::string> broken_;
  std::size_t depth_ = 0;  // That of the group being read.
  std::size_t cost_ = 0;
};

}  // namespace

// Ferry once ignored this file, so nothing in it may keep a gateway from starting. A group with an
// error is left out, and `bsub -m` then refuses its name.
void readLsbHosts(Config& config, Report& report) {
  const std::vector<std::string> paths = findBatchFile(config.envDir, config.cluster, "lsb.hosts");
  if (paths.empty()) return;
  Report own;
  std::vector<Line> lines = readLines(paths.front(), own, Conditions::Allowed);
  std::erase_if(lines, [&](const Line& line) {
    if (line.when) own.warn(line.place, "this line is ignored, since lsb.hosts takes no #if");
    return line.when != nullptr;
  });
  HostGroupReader reader(config, own);
  for (const Record& record : recordsOf(lines, {.sections = {"HostGroup"}}, own))
    reader.read(record);
  for (const Problem& problem : own.problems())
    report.warn(report.nextPlace(problem.source), problem.message);
}

}  // namespace ferry::conf
