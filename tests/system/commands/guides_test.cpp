// Types the commands of the guides and reads the example files, so neither can fall behind the
// product. tests/package follows the guide to joining two clusters.
#include <fmt/core.h>

#include <cctype>
#include <filesystem>
#include <set>
#include <sstream>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

using Guides = Federation;

constexpr const char* kSource = FERRY_SOURCE;

// The lines of a page's `sh` blocks.
std::vector<std::string> commandsOf(const std::string& page) {
  std::istringstream text(readFile(fmt::format("{}/docs/{}", kSource, page)));
  std::vector<std::string> commands;
  bool inside = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      inside = line == "```sh";
    } else if (inside) {
      commands.push_back(line);
    }
  }
  return commands;
}

void replaceAll(std::string& text, std::string_view from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

// Those lines as one script, which stops at a failure.
std::string scriptOf(const std::string& page) {
  std::string script = "set -e\n";
  for (const std::string& command : commandsOf(page)) script += command + '\n';
  return script;
}

TEST_F(Guides, EveryCommandOfTheUsersGuideSucceeds) {
  set(east, "Gateway", "SLOTS", "32");
  east.append("lsb.queues", queueSection("long"));
  east.append("lsf.conf", "LSB_MAILPROG=/bin/true\n");
  start();
  ann.output(R"(printf '#!/bin/sh\ncp in.dat result.dat\n' > job && chmod +x job && touch in.dat
                for name in simulate assemble map reduce make mpirun job.sh; do cp job $name; done)");
  const std::vector<std::string> commands = commandsOf("user/users-guide.md");
  EXPECT_GT(commands.size(), 25U);
  for (std::string command : commands) {
    // This is one host, with no GPU and maybe little memory. A thousand elements would take a
    // while.
    replaceAll(command, "-n 16", "-n 4");
    replaceAll(command, "8GB", "80MB");
    replaceAll(command, "1-1000", "1-3");
    if (command.find("-gpu") != std::string::npos) {
      expectRefused(ann.run(command), "it has no -gpu");
      continue;
    }
    if (command.find(" 12") != std::string::npos) {
      const bool needsRun = command.starts_with("bpeek") || command.starts_with("brequeue");
      const std::string id = ann.submit(needsRun ? "bsub -K true" : "bsub -b 2099:1:1:0:0 true");
      replaceAll(command, " 12", " " + id);
    }
    const Outcome outcome = ann.run("set -e; PATH=$PWD:$PATH; exec < /dev/null; " + command);
    EXPECT_EQ(outcome.exitCode, 0) << command << '\n' << outcome.err;
  }
}

TEST_F(Guides, EveryCommandOfTheOperatorsGuideSucceeds) {
  start();
  const std::vector<std::string> commands = commandsOf("admin/operations.md");
  EXPECT_GT(commands.size(), 8U);
  for (const std::string& command : commands) {
    // Root's jobs are refused here, and only root administers.
    const Outcome outcome =
        command.find("--probe") != std::string::npos ? ann.run(command) : east.run(command);
    EXPECT_EQ(outcome.exitCode, 0) << command << '\n' << outcome.out << outcome.err;
  }
}

TEST_F(Guides, TheExampleOfArraysRuns) {
  east.write("lsb.params", section("Parameters", {"MAX_JOB_ARRAY_SIZE = 3000"}));
  start();
  ann.output("echo 'exec sleep 600' > align && chmod +x align");
  std::string script = scriptOf("user/arrays.md");
  replaceAll(script, "12", "1");
  EXPECT_THAT(ann.output(script), HasSubstr("align[7]"));
  ann.awaitOutput("bjobs -A -noheader 2>&1", Not(HasSubstr("align")));
}

TEST_F(Guides, TheExampleOfDependenciesRuns) {
  start();
  ann.output("for name in map reduce alert; do echo true > $name && chmod +x $name; done");
  ann.output(scriptOf("user/dependencies.md"));
  EXPECT_EQ(ann.fields("2", "job_name stat"), "reduce DONE");
  EXPECT_EQ(ann.fields("3", "stat"), "PEND");
}

TEST_F(Guides, TheExamplesOfConfiguringAndBackingUpRun) {
  EXPECT_THAT(ann.output(scriptOf("reference/configuration.md")),
              testing::EndsWith("/east is usable.\n"));
  start();
  std::string script = scriptOf("internals/store.md");
  replaceAll(script, "/var/backups", machine.dir().path());
  east.output(script);
  EXPECT_NE(readFile(machine.dir() / "ferry-monday/CURRENT"), "");
}

// The names by which a page's headings can be linked to.
std::set<std::string> anchorsOf(const fs::path& page) {
  std::istringstream text(readFile(page));
  std::set<std::string> anchors;
  for (std::string line; std::getline(text, line);) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const char letter : line.substr(line.find(' ') + 1)) {
      const int code = static_cast<unsigned char>(letter);
      if (letter == ' ' || letter == '-') anchor += '-';
      if (std::isalnum(code) != 0 || letter == '_') anchor += static_cast<char>(std::tolower(code));
    }
    anchors.insert(anchor);
  }
  return anchors;
}

// Checks that each link of a page leads to a file below `top`, and to a heading that it has.
void checkLinks(const fs::path& page, const fs::path& top, std::set<fs::path>& reached) {
  const std::string text = readFile(page);
  for (std::size_t at = 0; (at = text.find("](", at)) != std::string::npos;) {
    at += 2;
    const std::string link = text.substr(at, text.find(')', at) - at);
    if (link.starts_with("http")) continue;
    const std::size_t mark = link.find('#');
    const fs::path target =
        mark == 0 ? page : (page.parent_path() / link.substr(0, mark)).lexically_normal();
    reached.insert(target);
    EXPECT_TRUE(fs::exists(target) && target.native().starts_with(top.native() + '/'))
        << page << " links to " << link;
    if (mark == std::string::npos) continue;
    EXPECT_THAT(anchorsOf(target), testing::Contains(link.substr(mark + 1))) << page;
  }
}

// The packages hold docs/ and nothing else of the source tree, so no link may leave that folder.
TEST(Manual, EveryLinkResolvesAndTheIndexListsEveryPage) {
  const fs::path manual = fs::path(kSource) / "docs";
  std::set<fs::path> indexed;
  std::set<fs::path> others;
  checkLinks(manual / "README.md", manual, indexed);
  for (const fs::path& page : fs::recursive_directory_iterator(manual)) {
    if (page.extension() != ".md" || page.filename() == "README.md") continue;
    EXPECT_TRUE(indexed.contains(page)) << page;
    checkLinks(page, manual, others);
  }
  for (const char* page : {"README.md", "CHANGELOG.md", "CONTRIBUTING.md"})
    checkLinks(fs::path(kSource) / page, kSource, others);
}

TEST_F(Guides, TheExampleConfigurationLacksOnlyThePeersKey) {
  east.output(fmt::format("cp {}/deploy/examples/* east", shellWord(kSource)));
  // A key that worked would let in whoever has its secret.
  EXPECT_THAT(east.run("ferry check").out,
              AllOf(HasSubstr("error: KEY"), testing::EndsWith("cannot be used: 1 error.\n")));
  east.output("sed -i s/FROM_THE_CARD/$(cat west/ferry.pub)/ east/ferry.conf");
  EXPECT_THAT(east.output("ferry check"), testing::EndsWith(" is usable.\n"));
}

TEST_F(Guides, TheShellCompletesCommandsOptionsQueuesAndJobs) {
  start();
  ann.submit("bsub -H true");
  const auto completed = [&](const std::string& words) {
    return ann.line(
        "bash -c " +
        shellWord(fmt::format("{}\nCOMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); "
                              "complete -p $COMP_WORDS >&2 && _ferry; echo ${{COMPREPLY[*]}}",
                              "source " + shellWord(machine.dir() / "completion"), words)));
  };
  writeFile(machine.dir() / "completion",
            readFile(fmt::format("{}/deploy/completion.bash", kSource)));
  EXPECT_EQ(completed("ferry d"), "demo doctor drain");
  EXPECT_EQ(completed("ferry doctor --p"), "--probe");
  EXPECT_EQ(completed("ferry drain w"), "west");
  EXPECT_EQ(completed("bacct -cs"), "-csv");
  EXPECT_EQ(completed("bsub -q ''"), "away normal");
  EXPECT_EQ(completed("badmin q"), "qact qclose qinact qopen");
  EXPECT_EQ(completed("bkill ''"), "1");
}

}  // namespace
}  // namespace ferry::test
