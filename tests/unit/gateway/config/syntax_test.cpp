// LSF's syntax, as sites write it and as editors save it.
#include "gateway/config/parse/report.h"
#include "schema/bounds.h"
#include "tests/unit/gateway/config/folder.h"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

struct Saving {
  std::string name;
  std::string (*change)(const std::string&);
};

void PrintTo(const Saving& saving, std::ostream* out) { *out << saving.name; }

class SampleSite : public Folder, public testing::WithParamInterface<Saving> {
 protected:
  SampleSite() {
    for (const auto& file : std::filesystem::directory_iterator(SAMPLE_SITE)) {
      write(file.path().filename(), GetParam().change(readFile(file.path())));
    }
  }
};

TEST_P(SampleSite, GivesItsRules) {
  const Config config = load();
  EXPECT_EQ(config.listen, "127.0.0.1:7811");
  EXPECT_EQ(config.serverDir, "/opt/batch/etc");
  EXPECT_TRUE(config.exitIfNoWorkDir);
  EXPECT_TRUE(config.peers.at("west").sharedFiles);
  EXPECT_EQ(config.cleanPeriod, Seconds(7200));
  EXPECT_THAT(config.defaultQueues, ElementsAre("normal", "guests"));
  EXPECT_THAT(targetsOf(config.queues.at(0)), ElementsAre("batch@west+2", "batch@north+0"));
  EXPECT_EQ(config.queues.at(0).forwardUsers.text, "physics ~carol");
  EXPECT_EQ(config.queues.at(0).forwardUsers.source, dir / "lsb.queues:12");
  EXPECT_THAT(config.queues.at(1).receiveFrom.excluded, ElementsAre("north"));
  EXPECT_THAT(config.userGroups.at("theory").members.included, ElementsAre("alice", "bob"));
  EXPECT_TRUE(config.userGroups.at("visitors").external);
  EXPECT_THAT(config.systemNames, ElementsAre("alice", "bob", "carol", "guest", "ops"));
  EXPECT_EQ(limitsOf(config),
            (Strings{"normal UJOB_LIMIT=8 per-user() queue(normal)",
                     "guests QJOB_LIMIT=16 queue(guests)", "alice MAX_JOBS=12 user(alice)",
                     "alice MAX_PEND_JOBS=100 user(alice)", "theory@ MAX_JOBS=6 per-user(theory)",
                     "abroad FWD_TASKS=10 per-user(all ~theory) cluster(west)",
                     "abroad FWD_JOBS=2 per-user(all ~theory) cluster(west)",
                     "pair SLOTS=0 user(alice bob) queue(normal)", "east MAX_PEND_JOBS=5000"}));
  EXPECT_EQ(loadClientConfig(dir.path()).lsfConf.at("LSF_UNIT_FOR_LIMITS"), "GB");
}

INSTANTIATE_TEST_SUITE_P(
    Saved, SampleSite,
    testing::Values(
        Saving{"Plain", [](const std::string& text) { return text; }},
        Saving{
            "Windows",
            [](const std::string& text) { return "\xef\xbb\xbf" + replaced(text, "\n", "\r\n"); }},
        Saving{"CarriageReturns",
               [](const std::string& text) { return replaced(text, "\n", "\r"); }},
        Saving{"Tabs", [](const std::string& text) { return replaced(text, " ", "\t"); }},
        Saving{"NoBreakSpaces",
               [](const std::string& text) { return replaced(text, " ", "\xc2\xa0"); }},
        Saving{"Padded", [](const std::string& text) { return replaced(text, "\n", " \t\n  "); }},
        Saving{"NoFinalNewline",
               [](const std::string& text) { return text.substr(0, text.size() - 1); }},
        Saving{"Latin1Comments",
               [](const std::string& text) { return text + "# f\xfcr sp\xe4ter\n"; }}),
    testing::PrintToStringParamName());

using Syntax = Folder;

TEST_F(Syntax, KeywordsIgnoreCaseAndNamesDoNot) {
  write("lsb.queues", "BEGIN queue\nqueue_name=Night\nFwd_Users = ALL ~Bob\nend QUEUE\n");
  const QueueConfig night = load().queues.at(0);
  EXPECT_EQ(night.name, "Night");
  EXPECT_TRUE(night.forwardUsers.all);
  EXPECT_THAT(night.forwardUsers.excluded, ElementsAre("Bob"));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Syntax, AnySectionTakesEitherForm) {
  write("lsb.queues",
        section("Queue", "QUEUE_NAME USERS DESCRIPTION\na (u v) \"two words\"\nb - ()"));
  write("lsb.users", section("UserGroup", "GROUP_NAME = g\nGROUP_MEMBER = u v"));
  const Config config = load();
  EXPECT_THAT(config.queues.at(0).users.included, ElementsAre("u", "v"));
  EXPECT_EQ(config.queues.at(0).description, "two words");
  EXPECT_TRUE(config.queues.at(1).users.all);
  EXPECT_THAT(config.userGroups.at("g").members.included, ElementsAre("u", "v"));
}

TEST_F(Syntax, AHashBetweenQuotesIsData) {
  write("lsb.queues",
        queue("DESCRIPTION = \"rack #4\" # moved\nBACKEND_OPTIONS = 5\" disks # old"));
  EXPECT_EQ(load().queues.at(0).description, "rack #4");
  EXPECT_THAT(load().queues.at(0).backendOptions, testing::ElementsAre("5\"", "disks"));
}

TEST_F(Syntax, AListContinuesPastALineThatIsCommentedOut) {
  write("lsb.queues", queue("FWD_USERS = all\\\n~a \\ # why\n# ~b \\\n~c"));
  EXPECT_THAT(load().queues.at(0).forwardUsers.excluded, ElementsAre("a", "c"));
}

TEST_F(Syntax, ACommentNeverContinues) {
  write("lsb.queues", queue("# NICE = 5 \\\nFWD_USERS = a"));
  EXPECT_THAT(load().queues.at(0).forwardUsers.included, ElementsAre("a"));
}

TEST_F(Syntax, TextThatMayBePartOfARuleIsNeverDropped) {
  const auto refused = [&](const std::string& text, const std::string& start) {
    expectProblem("lsb.queues", text, start);
  };
  refused(queue("DESCRIPTION = x \\\nFWD_USERS = a"),
          ":4: error: the line above ends in a backslash");
  refused(queue("FWD_USERS = all\n  ~bob"), ":4: error: <~bob> is not of the form KEY = value");
  refused(queue("FWD_USERS alice"), ":3: error: <FWD_USERS alice> is not of the form");
  refused(queue("FWD_USERS:alice"), ":3: error: <FWD_USERS:alice> is not of the form");
  refused(queue("") + "FWD_USERS = a\n", ":5: error: <FWD_USERS = a> is outside");
  refused(section("Queue", "QUEUE_NAME night"), ":2: error: <QUEUE_NAME night> is neither");
  refused(section("Queues", "QUEUE_NAME = q"),
          ":1: error: unknown section <Queues>; did you mean Queue?");
  refused(section("Limit", "JOBS = 1"), ":1: error: a Limit section belongs in lsb.resources");
  refused("Begin Queue\nQUEUE_NAME = q\n", ":1: error: section <Queue> has no End");
  refused("Begin Queue\nQUEUE_NAME = p\n" + queue(""), ":1: error: section <Queue> has no End");
}

TEST_F(Syntax, ATableWhoseBeginIsMistypedIsAnError) {
  write("lsb.users", "Begn User\nUSER_NAME MAX_JOBS\nalice 1\nEnd User\n");
  EXPECT_EQ(problems().back(), "lsb.users:4: error: <End User> has no Begin");
}

TEST_F(Syntax, HarmlessSlipsAreWarnings) {
  const auto warned = [&](const std::string& text, const std::string& start) {
    expectProblem("lsb.queues", text, start);
  };
  warned("Queues of east\n" + queue(""), ":1: warning: <Queues of east> is outside");
  warned(queue("DESCRIPTION = long\nand longer"), ":4: warning: <and longer> is not of the form");
  warned("Begin Queue\nQUEUE_NAME = q\nEnd Host\n",
         ":3: warning: <End Host> closes section <Queue>");
  warned(queue("PRIORITY = 1\nPRIORITY = 2"), ":4: warning: <PRIORITY> is repeated");
  EXPECT_EQ(load().queues.at(0).priority, 2);
}

TEST_F(Syntax, ARowMustMatchItsHeader) {
  const auto user = [](const std::string& row) {
    return section("User", "USER_NAME MAX_JOBS JL/P\n" + row);
  };
  expectProblem("lsb.users", user("alice 4"), ":3: error: the row has 2 cells");
  expectProblem("lsb.users", user("alice bob 4 -"), ":3: error: the row has 4 cells");
  expectProblem("lsb.users", user("(alice 4 -"), ":3: error: a bracket or quote");
  expectProblem("lsb.users", user("a 4 1\nb 4 1"), ":2: warning: Ferry has no use for <JL/P>");
  expectProblem("lsb.users", section("User", "alice 4 -"), ":2: error: <alice 4 -> is neither");
}

TEST_F(Syntax, AConditionIsNeverAComment) {
  for (const char* line : {"#if !time(0:00-24:00)", "  #IF ! time (0-0)", "#If !time(8-8)"}) {
    write("lsb.queues", queue(line + std::string("\nUSERS = a\n#endif")));
    EXPECT_TRUE(load().queues.at(0).users.all) << line;
  }
  for (const char* line : {"#if(x)", "#elif !time(1-2)", "#else"})
    expectProblem("lsb.queues", queue(line + std::string("\nUSERS = a\n#endif")), ":3: error: #");
  write("lsb.queues", queue("# if in doubt, ask\n#If in doubt, ask\n##if time(1-2)\n#iffy\n#else "
                            "ask\n#include more later"));
  EXPECT_THAT(problems(), IsEmpty());
  expectProblem("lsf.conf", "#if time(1-2)\n", ":1: error: #if: it works only in the lsb.* files");
}

TEST_F(Syntax, IncludesAreRelativeToTheirFileAndKeepTheirOwnLines) {
  write("lsb.queues", "#INCLUDE \"parts/one queue\"  # shared\n");
  write("parts/one queue", queue("#include users.inc\nPRIORITY = 7"));
  write("parts/users.inc", "\nUSERS = a");
  const QueueConfig included = load().queues.at(0);
  EXPECT_EQ(included.users.source, dir / "parts/users.inc:2");
  EXPECT_EQ(included.priority, 7);
}

TEST_F(Syntax, ABadIncludeIsAnError) {
  expectProblem("lsb.queues", "#INCLUDE \"gone\"\n", ":1: error: cannot read " + dir / "gone");
  expectProblem("lsb.queues", "#INCLUDE \"open\n", ":1: error: #INCLUDE needs one path");
  expectProblem("lsb.queues", "#INCLUDE \"./lsb.queues\"\n", ":1: error: #INCLUDE makes a loop");
  ASSERT_EQ(::mkfifo((dir / "pipe").c_str(), 0600), 0);
  expectProblem("lsb.queues", "#INCLUDE \"pipe\"\n", ":1: error: cannot read");
}

class Includes : public Folder {
 protected:
  void chain(std::size_t levels, std::size_t timesEach) const {
    for (std::size_t level = 0; level < levels; ++level) {
      std::string text;
      for (std::size_t i = 0; i < timesEach; ++i)
        text += "#INCLUDE \"" + std::to_string(level + 1) + "\"\n";
      write(level == 0 ? "lsb.queues" : std::to_string(level), text);
    }
    write(std::to_string(levels), timesEach == 1 ? queue("") : "");
  }
};

TEST_F(Includes, GoSixteenLevelsDeep) {
  chain(bounds::kIncludeDepth, 1);
  EXPECT_EQ(load().queues.at(0).name, "q");
  chain(bounds::kIncludeDepth + 1, 1);
  EXPECT_THAT(problems(), ElementsAre("16:1: error: #INCLUDE is past the bound of 16 levels"));
}

TEST_F(Includes, CannotMultiplyWithoutEnd) {
  chain(bounds::kIncludeDepth, 10);
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("past the bound of 10000 files")));
}

TEST_F(Syntax, AFileThatCannotBeReadIsNotTakenAsAbsent) {
  expectProblem("lsb.users",
                std::string("\xff\xfe"
                            "B\0e\0",
                            6),
                ": error: the file holds NUL bytes");
  std::filesystem::resize_file(dir / "lsb.users", bounds::kConfigFileBytes + 1);
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("past the bound of 64 MiB")));
  std::filesystem::remove(dir / "lsb.users");
  std::filesystem::create_symlink("gone", dir / "lsb.users");
  EXPECT_THAT(problems(), ElementsAre(StartsWith("lsb.users: error: cannot read the file")));
}

TEST_F(Syntax, QueuesHaveABound) {
  std::string text;
  for (std::size_t i = 0; i < bounds::kQueues; ++i)
    text += section("Queue", "QUEUE_NAME = q" + std::to_string(i));
  write("lsb.queues", text);
  EXPECT_EQ(load().queues.size(), bounds::kQueues);
  expectProblem("lsb.queues", text + queue(""),
                ":6001: error: this queue is past the bound of 2000 queues");
}

TEST_F(Syntax, EveryProblemIsListedInOrder) {
  write("lsb.queues", queue("UJOB_LIMIT = x\nNICE = 1\nPRIORITY = y"));
  write("lsb.params", section("Parameters", "MAX_PEND_JOBS = z"));
  EXPECT_THAT(problems(),
              ElementsAre(StartsWith("lsb.queues:3: error"), StartsWith("lsb.queues:4: warning"),
                          StartsWith("lsb.queues:5: error"), StartsWith("lsb.params:2: error")));
}

TEST_F(Syntax, AFloodOfWarningsHidesNoError) {
  std::string text;
  for (std::size_t i = 0; i < 2 * conf::Report::kMaxProblems; ++i) text += "stray\n";
  write("lsb.queues", text + queue("USERS ="));
  const Strings found = problems();
  ASSERT_EQ(found.size(), conf::Report::kMaxProblems + 2);
  EXPECT_THAT(found.back(), HasSubstr("error: USERS: the list is empty"));
}

TEST_F(Syntax, MessagesCarryNoControlCharacters) {
  expectProblem("lsb.queues", queue("USERS = a\x1b[2J"),
                ":3: error: USERS: <a\\x1b[2J> is not a name");
}

TEST_F(Syntax, ALongValueIsCutBetweenCharacters) {
  const std::string start(79, 'x');
  expectProblem("lsb.queues", queue("PRIORITY = " + start + "\u00e9"),
                ":3: error: PRIORITY: <" + start + "...>");
}

}  // namespace
}  // namespace ferry::test
