// Types the commands of the guides and reads the example files, so neither can fall behind the
// product. tests/package follows the guide to joining two clusters.
#include <fmt/core.h>

#include <sstream>

#include "tests/system/federation.h"

namespace ferry::test {
namespace {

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
  const std::vector<std::string> commands = commandsOf("users-guide.md");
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
  const std::vector<std::string> commands = commandsOf("operations.md");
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
  std::string script = scriptOf("arrays.md");
  replaceAll(script, "12", "1");
  EXPECT_THAT(ann.output(script), HasSubstr("align[7]"));
  ann.awaitOutput("bjobs -A -noheader 2>&1", Not(HasSubstr("align")));
}

TEST_F(Guides, TheExampleOfDependenciesRuns) {
  start();
  ann.output("for name in map reduce alert; do echo true > $name && chmod +x $name; done");
  ann.output(scriptOf("dependencies.md"));
  EXPECT_EQ(ann.fields("2", "job_name stat"), "reduce DONE");
  EXPECT_EQ(ann.fields("3", "stat"), "PEND");
}

TEST_F(Guides, TheExamplesOfConfiguringAndBackingUpRun) {
  EXPECT_THAT(ann.output(scriptOf("configuration.md")), testing::EndsWith("/east is usable.\n"));
  start();
  std::string script = scriptOf("store.md");
  replaceAll(script, "/var/backups", machine.dir().path());
  east.output(script);
  EXPECT_NE(readFile(machine.dir() / "ferry-monday/CURRENT"), "");
}

// The packages hold docs/ and nothing else of the source tree.
TEST_F(Guides, EveryLinkLeadsToAFileThatIsInstalledWithThem) {
  std::istringstream links(east.output(fmt::format(
      R"(grep -ohP '\]\(\K(?!https?:)[^)#]+' {}/docs/*.md | sort -u)", shellWord(kSource))));
  std::size_t count = 0;
  for (std::string link; std::getline(links, link); ++count) {
    EXPECT_THAT(link, Not(HasSubstr("..")));
    EXPECT_TRUE(std::filesystem::exists(fmt::format("{}/docs/{}", kSource, link))) << link;
  }
  EXPECT_GT(count, 0U);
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
