// Jobs' mail, with a script that keeps each letter in place of sendmail.
#include <fmt/core.h>

#include <filesystem>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using testing::EndsWith;
using testing::StartsWith;

// A letter's file is named after its subject, as in `1.Done`.
constexpr std::string_view kRecorder = R"sh(#!/bin/sh
cd "${0%/*}/marks" || exit
{ echo "$(id -un) $*"; cat; } > ".$$"
mv --backup=numbered ".$$" "$(sed -n '/^Subject/{s/Subject: Job \([^:]*\):.* /\1./p;q}' ".$$")"
)sh";

class Mail : public Federation {
 protected:
  Mail() {
    setProgram(kRecorder);
    east.append("lsf.conf", fmt::format("LSB_MAILPROG={}\n", machine.dir() / "sendmail"));
    west.append("lsf.conf", "LSB_MAILPROG=/bin/false\n");
  }

  void setProgram(std::string_view script) const {
    writeFile(machine.dir() / "sendmail", script);
    fs::permissions(machine.dir() / "sendmail", fs::perms{0755});
  }
  [[nodiscard]] std::string letter(const std::string& name) const {
    const std::string path = machine.dir() / ("marks/" + name);
    awaitThat("the letter " + name, [&] { return fs::exists(path); });
    return readFile(path);
  }
  [[nodiscard]] std::string letters() const {
    return east.output("LC_ALL=C ls " + machine.dir() / "marks");
  }
  void awaitLog(const std::string& words) const {
    awaitThat("east logs " + words,
              [&] { return occurrences(readFile(east.logFile()), words) > 0; });
  }
};

TEST_F(Mail, ComesFromTheOriginAsTheUserAndTakesTheReportOutOfTheFile) {
  east.append("lsf.conf", "LSB_MAILTO=!U@example.org\n");
  start();
  for (const std::string cluster : {"east", "west"}) {
    const std::string id =
        ann.submit(fmt::format("bsub -K -clusters {0} -B -N -J sum -o {0} echo 42", cluster));
    const std::string head = fmt::format(
        "{0} -oi -F LSF -- {0}@example.org\nTo: {0}@example.org\n"
        "Subject: Job {1}: <sum> in cluster <east> ",
        ann.name(), id);
    EXPECT_THAT(letter(id + ".Started"),
                AllOf(StartsWith(head + "Started\n"), HasSubstr("\nStarted at ")));
    EXPECT_THAT(letter(id + ".Done"),
                AllOf(StartsWith(head + "Done\n"), HasSubstr("\nSuccessfully completed.\n"),
                      HasSubstr(fmt::format("Read file <{}> for stdout", ann.path(cluster)))));
    EXPECT_EQ(ann.read(cluster), "42\n");
  }
  EXPECT_EQ(letters(), "1.Done\n1.Started\n2.Done\n2.Started\n");
}

TEST_F(Mail, IsSentOnlyWhenAskedFor) {
  start();
  ann.output("bsub -K echo nobody asked");
  ann.output("bsub -K -u a@example.org -o out true");
  ann.output("bsub -K -Ne true");
  EXPECT_EQ(ann.run("bsub -K -q away -Ne -o out exit 4").exitCode, 4);
  ann.output("bsub -K -q away -u a@example.org,b 'echo $((6 * 7))'");
  ann.output("bsub -H -N -J 'a[1-50]' true; bkill 6; bsub -H -N true; bkill 7");
  EXPECT_THAT(letter("4.Exited"), HasSubstr("\nExited with exit code 4.\n"));
  EXPECT_THAT(letter("5.Done"),
              AllOf(HasSubstr(" -- a@example.org b\n"), EndsWith("follows:\n\n42\n")));
  EXPECT_THAT(letter("7.Exited"), HasSubstr("TERM_OWNER"));
  EXPECT_EQ(letters(), "4.Exited\n5.Done\n7.Exited\n");
}

TEST_F(Mail, AUsersTextAddsNoHeaderAndNoOption) {
  start();
  ann.output("bsub -K -N 'true\nBcc=x@example.org'");
  const std::string text = letter("1.Done");
  EXPECT_THAT(text.substr(0, text.find("\n\n")), Not(HasSubstr("\nBcc")));
  for (const std::string address : {"a,-Xlog", "|cat", "/a/file"}) {
    const Outcome outcome = ann.run(fmt::format("bsub -K -N -u {} true", shellWord(address)));
    ASSERT_EQ(outcome.exitCode, 0) << outcome.err;
  }
  awaitLog("no mail is sent for job 4");
  EXPECT_EQ(occurrences(readFile(east.logFile()), "no plain address"), 3U);
  EXPECT_EQ(letters(), "1.Done\n");
}

TEST_F(Mail, AFailureIsLoggedUnderItsJob) {
  set(east, "Gateway", "LOG_FORMAT", "json");
  start();
  ann.output("bsub -K -N -u /a/file true");
  awaitLog("no mail is sent");
  EXPECT_EQ(east.output("grep 'no mail' east/ferryd.log | jq -r '.job, .user'"),
            "1\n" + ann.name() + '\n');
}

TEST_F(Mail, AProgramThatIsMissingOrHangsCostsTheJobNothing) {
  start();
  fs::remove(machine.dir() / "sendmail");
  EXPECT_EQ(ann.whereRuns("-N"), "-");
  awaitLog("no mail is sent for job 1: sendmail: ");

  setProgram("#!/bin/sh\necho > \"${0%/*}/marks/hangs\"\nexec sleep 600\n");
  EXPECT_EQ(ann.whereRuns("-q away -B -N"), "west");
  EXPECT_EQ(letter("hangs"), "\n");
  EXPECT_EQ(ann.whereRuns("-N"), "-");
}

}  // namespace
}  // namespace ferry::test
