#include <fmt/core.h>

#include "gateway/config/loader.h"
#include "tests/support/temp_dir.h"
#include "tests/unit/properties/property.h"

namespace ferry::test {
namespace {

using Words = std::vector<std::string>;

struct Section {
  std::string file;
  std::string name;
  std::vector<std::pair<std::string, Words>> entries;
};

// A valid configuration, and some of what it must be read as.
struct ClusterDriver {
  std::vector<Section> sections;
  std::string meaning;
};

Words someUsers(Choices& choices) {
  Words words = choices.among(std::vector<Words>{{"all"}, {"ann"}, {"Ann", "lab/", "team"}});
  if (choices.oneIn(2)) words.emplace_back("~bob");
  return words;
}

std::string meaningOf(const NameList& list) {
  Words words = list.included;
  if (list.all) words.emplace_back("all");
  for (const std::string& name : list.excluded) words.push_back("~" + name);
  return spelledOut(words);
}

std::string meaningOf(const Config& config) {
  std::string meaning = spelledOut(config.slots);
  for (const QueueConfig& queue : config.queues) {
    meaning +=
        spelledOut(std::tuple(queue.name, queue.priority, queue.targets.front().preference)) +
        meaningOf(queue.forwardUsers);
  }
  for (const LimitConfig& limit : config.limits) {
    meaning += spelledOut(std::tuple(limit.keyword, limit.max, limit.users.each)) +
               meaningOf(limit.users.names);
  }
  return meaning;
}

void addQueue(Choices& choices, ClusterDriver& site, const std::string& name) {
  const std::size_t priority = 1 + choices.below(100);
  const std::size_t preference = choices.below(5);
  const Words forwarders = someUsers(choices);
  Section queue{"lsb.queues",
                "Queue",
                {{"QUEUE_NAME", {name}},
                 {"PRIORITY", {std::to_string(priority)}},
                 {"SNDJOBS_TO", {fmt::format("in@west+{}", preference), "north"}},
                 {"FWD_USERS", forwarders}}};
  if (choices.oneIn(2)) queue.entries.push_back({"USERS", someUsers(choices)});
  if (choices.oneIn(2)) queue.entries.push_back({"RCVJOBS_FROM", {"allclusters", "~north"}});
  if (choices.oneIn(2)) queue.entries.push_back({"IMPT_JOBBKLG", {"infinit"}});
  site.sections.push_back(queue);
  site.meaning += spelledOut(std::tuple(name, priority, preference)) + spelledOut(forwarders);
}

void addLimit(Choices& choices, ClusterDriver& site, const std::string& name) {
  const std::string keyword = choices.among(Words{"SLOTS", "JOBS", "FWD_TASKS", "FWD_JOBS"});
  const std::size_t max = choices.below(1000);
  const bool each = choices.oneIn(2);
  const Words users = someUsers(choices);
  site.sections.push_back(
      {"lsb.resources",
       "Limit",
       {{"NAME", {name}}, {each ? "PER_USER" : "USERS", users}, {keyword, {std::to_string(max)}}}});
  site.meaning += spelledOut(std::tuple(keyword, max, each)) + spelledOut(users);
}

ClusterDriver someSite(Choices& choices) {
  const std::size_t slots = choices.below(100);
  ClusterDriver site{.meaning = spelledOut(slots)};
  site.sections = {
      {"ferry.conf",
       "Gateway",
       {{"CLUSTER", {"east"}},
        {"LISTEN", {"127.0.0.1:7811"}},
        {"SLOTS", {std::to_string(slots)}},
        {"ADMINS", {"ops", "team"}}}},
      {"ferry.conf",
       "Peer",
       {{"CLUSTER", {"west"}}, {"KEY", {std::string(64, '1')}}, {"USERS", someUsers(choices)}}},
      {"ferry.conf", "Peer", {{"CLUSTER", {"north"}}, {"KEY", {std::string(64, '2')}}}},
      {"lsb.users", "UserGroup", {{"GROUP_NAME", {"team"}}, {"GROUP_MEMBER", {"cat", "dan"}}}},
      {"lsb.params", "Parameters", {{"DEFAULT_QUEUE", {"q1"}}, {"CLEAN_PERIOD", {"90"}}}}};
  for (std::size_t n = 1 + choices.below(3); n > 0; --n)
    addQueue(choices, site, fmt::format("q{}", n));
  for (std::size_t n = choices.below(3); n > 0; --n) addLimit(choices, site, fmt::format("L{}", n));
  return site;
}

class Plainest final : public Choices {
  std::size_t below(std::size_t /*count*/) override { return 0; }
  std::uint64_t number() override { return 0; }
  std::string text() override { return ""; }
};

// Writes sections in any of the ways that people do.
class Typist {
 public:
  explicit Typist(Choices& choices)
      : choices_(choices), newline_(choices.among(Words{"\n", "\r\n"})) {}

  std::map<std::string, std::string> type(const ClusterDriver& site) && {
    for (const Section& section : site.sections) {
      std::string text = line(keyword("Begin") + blank() + keyword(section.name));
      text += choices_.oneIn(3) ? table(section) : assignments(section);
      text += line(keyword("End") + blank() + keyword(section.name));
      files_[section.file] += maybeIncluded(text);
    }
    for (auto& [name, text] : files_) {
      if (choices_.oneIn(4)) text.insert(0, "\xef\xbb\xbf");
      if (choices_.oneIn(4)) text.resize(text.size() - newline_.size());
    }
    files_["ferry.pub"] = std::string(64, 'e');
    return std::move(files_);
  }

 private:
  std::string blank() { return choices_.among(Words{" ", "\t", "   ", " \t "}); }
  std::string maybeBlank() { return choices_.oneIn(2) ? blank() : ""; }

  std::string keyword(std::string word) {
    const int change = choices_.among(std::array{0, 1, 2});
    for (char& letter : word) {
      if (change != 0) letter = static_cast<char>((change == 1 ? ::tolower : ::toupper)(letter));
    }
    return word;
  }

  std::string line(const std::string& text) {
    std::string typed = maybeBlank() + text;
    typed += maybeBlank();
    typed += choices_.among(Words{"", "", " # FWD_USERS = nobody", "#End Queue"}) + newline_;
    if (choices_.oneIn(5)) typed += choices_.among(Words{"", "\t", "# it's a \"note"}) + newline_;
    return typed;
  }

  std::string list(const Words& words) {
    std::string text;
    for (const std::string& word : words) {
      if (!text.empty()) text += choices_.oneIn(3) ? " \\" + newline_ + maybeBlank() : blank();
      text += word;
    }
    return text;
  }

  std::string assignments(const Section& section) {
    std::string text;
    for (const auto& [key, words] : section.entries) {
      std::string typed = keyword(key);
      typed += maybeBlank() + "=";
      typed += maybeBlank();
      text += maybeIncluded(line(typed + list(words)));
    }
    return text;
  }

  std::string table(const Section& section) {
    Words header;
    Words row;
    for (const auto& [key, words] : section.entries) {
      header.push_back(keyword(key));
      row.push_back(words.size() == 1 ? words.front() : "(" + list(words) + ")");
    }
    const std::string text = line(list(header));
    return text + line(list(row));
  }

  std::string maybeIncluded(const std::string& text) {
    if (!choices_.oneIn(8)) return text;
    const std::string name = fmt::format("part {}", ++parts_);
    files_[name] = text;
    return fmt::format("#INCLUDE \"{}\"{}", name, newline_);
  }

  Choices& choices_;
  std::string newline_;
  std::map<std::string, std::string> files_;
  int parts_ = 0;
};

LoadedConfig load(const std::map<std::string, std::string>& files) {
  const TempDir dir;
  for (const auto& [name, text] : files) writeFile(dir / name, text);
  return loadConfig(dir.path(), KeyUse::PublicOnly);
}

// All of the rules, but for where each is written.
std::string rulesOf(const LoadedConfig& loaded) {
  require(loaded.problems.empty(),
          loaded.problems.empty() ? "" : toString(loaded.problems.front()));
  const Config& config = *loaded.config;
  std::istringstream lines(spelledOut(
      std::tie(config.cluster, config.listen, config.admins, config.peers, config.queues,
               config.userGroups, config.limits, config.defaultQueues, config.cleanPeriod)));
  std::string rules;
  for (std::string line; std::getline(lines, line);) {
    if (line.find(config.envDir) == std::string::npos) rules += line + " ";
  }
  return rules + meaningOf(config);
}

TEST(Configuration, MeansTheSameHoweverItIsTyped) {
  forAll([](Choices& choices) {
    const ClusterDriver site = someSite(choices);
    Plainest plainest;
    const LoadedConfig clean = load(Typist(plainest).type(site));
    const std::string rules = rulesOf(clean);
    requireSame(meaningOf(*clean.config), site.meaning);
    requireSame(rulesOf(load(Typist(choices).type(site))), rules);
  });
}

TEST(Configuration, AnyTextGivesRulesOrAPrintableError) {
  forAll([](Choices& choices) {
    Plainest plainest;
    auto files = Typist(plainest).type(someSite(choices));
    files["lsf.conf"] = "LSF_ROOT_USER=N\n";
    std::string& text = files.at(choices.among(files).first);
    for (std::size_t edits = 1 + choices.below(4); edits > 0; --edits) {
      const std::string piece =
          choices.among(Words{choices.text(), "", "(", ")", "\"", "\\\n", "=", "~", "@", "\n",
                              "\nBegin ", "\nEnd ", "#", "-1"});
      const std::size_t at = choices.below(text.size() + 1);
      text.replace(at, choices.below(8), piece);
    }
    const LoadedConfig loaded = load(files);
    require(std::ranges::any_of(loaded.problems, &Problem::isError) == !loaded.config,
            "there must be either rules or an error");
    for (const Problem& problem : loaded.problems) {
      const std::string shown = toString(problem);
      require(std::ranges::none_of(shown, [](unsigned char c) { return std::iscntrl(c) != 0; }),
              shown);
    }
  });
}

}  // namespace
}  // namespace ferry::test
