// Each bound from just inside to far past it, with the programs' memory and CPU time capped.
#include "tests/system/support/overload.h"
namespace ferry::test {
namespace {

std::string repeated(std::string_view piece, std::size_t bytes) {
  std::string text(piece);
  while (text.size() < bytes) text += text;
  text.resize(bytes - bytes % piece.size());
  return text;
}

class Bounds : public Federation {
 protected:
  void startCapped() {
    west.start(cappedGateway());
    east.start(cappedGateway());
    start();
  }

  [[nodiscard]] Outcome run(const std::string& command) const {
    return ann.run(capped(kCommandMiB) + command);
  }

  [[nodiscard]] Outcome submitScript(const std::string& options, const std::string& script) const {
    writeFile(ann.path("job"), script);
    return run("bsub " + options + " < job");
  }

  [[nodiscard]] Outcome check() const { return east.run(capped(kCommandMiB) + "ferry check 2>&1"); }

  // What the gateway says to a client that does not check the bounds itself.
  [[nodiscard]] std::string refusalOf(RequestBody body) const {
    const Reply reply = askDirectly(east, std::move(body));
    const auto* failure = std::get_if<Failure>(&reply.body);
    return failure == nullptr ? "" : failure->message;
  }
};

void expectAccepted(const Outcome& outcome) {
  EXPECT_EQ(outcome.exitCode, 0) << outcome.out << outcome.err;
}

void expectCheckFails(const Outcome& outcome, const std::string& words) {
  EXPECT_NE(outcome.exitCode, 0);
  EXPECT_THAT(outcome.out, HasSubstr(words));
}

TEST_F(Bounds, AScriptOfSixteenMiBRunsAtAPeerAndAnEndlessOneIsRefused) {
  startCapped();
  const std::string script = repeated("#234567\n", bounds::kScriptBytes - 8) + "exit 42\n";
  EXPECT_EQ(submitScript("-K -q away", script).exitCode, 42);
  expectRefused(submitScript("", script + "\n"), "16 MiB");
  expectRefused(ann.run("yes | " + capped(kCommandMiB) + "bsub"), "16 MiB");
  writeFile(ann.path("job"), "#BSUB -H\n" + script);
  std::filesystem::resize_file(ann.path("job"), 100ULL << 30U);
  expectRefused(run("bsub job"), "16 MiB");
  expectRefused(run("bsub < job"), "16 MiB");
}

TEST_F(Bounds, AScriptThatIsAllOptionsIsRefusedBeforeItFillsMemory) {
  startCapped();
  const auto oneLine = [&](const std::string& start, std::string_view piece) {
    return submitScript("", start + repeated(piece, 15 * bounds::kMiB) + "\ntrue\n");
  };
  expectRefused(oneLine("#BSUB", " -H"), "bound");
  expectRefused(oneLine("#BSUB -", "H"), "bound");
  expectRefused(oneLine("#BSUB -env ", "A,"), "bound");
  expectRefused(oneLine("", "#BSUB -H\n"), "bound");
  expectRefused(oneLine("", "#BSUB -env A,A,A,A,A,A,A,A,A,A,A,A,A,A,A,A,A,A,A,A,A,A\n"), "bound");
}

TEST_F(Bounds, AnEnvironmentOfFourMiBIsTakenAndALargerOneIsRefused) {
  startCapped();
  // Each variable takes 64 KiB with its name, its '=' and its NUL.
  const auto variables = [](int count) {
    std::string script = "#BSUB -env none\n";
    for (int i = 0; i < count; ++i)
      script += fmt::format("#BSUB -env V{:03}={}\n", i, std::string(64 * bounds::kKiB - 6, 'x'));
    return script + "true\n";
  };
  expectAccepted(submitScript("-H", variables(64)));
  expectRefused(submitScript("-H -env A=", variables(64)), "4 MiB");
  expectRefused(submitScript("-H", variables(250)), "4 MiB");
}

TEST_F(Bounds, TextsListsAndNumbersAreTakenUpToTheirBounds) {
  startCapped();
  for (const auto& [option, bound] :
       {std::pair("-J", bounds::kTextBytes), std::pair("-o", bounds::kTextBytes),
        std::pair("-cwd", bounds::kTextBytes), std::pair("-P", bounds::kNameBytes)}) {
    const auto withValueOf = [&, name = option](std::size_t bytes) {
      return run(fmt::format("bsub -H {} {} true", name, std::string(bytes, 'x')));
    };
    expectAccepted(withValueOf(bound));
    expectRefused(withValueOf(bound + 1), std::to_string(bound));
    expectRefused(withValueOf(100'000), std::to_string(bound));
  }
  expectAccepted(run("bsub -H " + std::string(bounds::kTextBytes, 'x')));
  expectRefused(run("bsub -H $(seq 100000)"), "4094");
  expectAccepted(run("bsub -H -q \"$(seq 255) normal\" true"));
  expectRefused(run("bsub -H -q \"$(seq 1000)\" true"), "256");
  expectAccepted(run("bjobs -o \"$(yes stat | head -n 256)\""));
  expectRefused(run("bjobs -o \"$(yes stat | head -n 20000)\""), "256");
  expectRefused(run("bsub -n 10000000 true"), "no cluster that it may use");
  expectRefused(run("bsub -n 18446744073709551615 true"), "10000000");
  expectAccepted(run("bsub -H -W 596523:14 true"));
  expectRefused(run("bsub -W 99999999999999999999999 true"), "68 years");
}

TEST_F(Bounds, TheGatewayKeepsThemItself) {
  if (machine.hasAccounts()) east.append("lsf.conf", "LSF_ROOT_USER=Y\n");
  startCapped();
  const Submit plain{.token = {1}, .hold = true, .details = {.command = "true", .submitDir = "/"}};
  const auto refusalWith = [&](std::string Submit::* field, std::size_t bytes) {
    Submit submit = plain;
    (submit.*field).assign(bytes, 'x');
    return refusalOf(std::move(submit));
  };
  EXPECT_THAT(refusalWith(&Submit::script, bounds::kScriptBytes + 1), HasSubstr("bound"));
  EXPECT_THAT(refusalWith(&Submit::environment, bounds::kEnvironmentBytes + 1), HasSubstr("bound"));
  for (const auto field : {&Submit::name, &Submit::project, &Submit::fromHost})
    EXPECT_THAT(refusalWith(field, 20 * bounds::kMiB), HasSubstr("bound"));
  ControlJobs kill{.jobs = std::vector<JobRef>(bounds::kJobsPerRequest), .action = Action::Kill};
  EXPECT_EQ(refusalOf(kill), "");
  kill.jobs.resize(200'000);
  EXPECT_THAT(refusalOf(kill), HasSubstr("more than 1000 jobs"));
  EXPECT_EQ(ann.submit("bsub true"), "1");
}

TEST_F(Bounds, AConfigurationFileOfSixtyFourMiBIsReadAndALargerOneIsRefused) {
  east.write("lsb.users", repeated(std::string(1023, '#') + "\n", bounds::kConfigFileBytes));
  expectAccepted(check());
  east.append("lsb.users", "\n");
  expectCheckFails(check(), "64 MiB");
  east.output("truncate -s 100G east/lsb.users");
  expectCheckFails(check(), "64 MiB");
  expectRefused(east.run(cappedGateway()), "64 MiB", 1);
}

TEST_F(Bounds, IncludesGoSixteenLevelsDeepAndNoFurther) {
  const auto nest = [&](std::size_t levels) {
    for (std::size_t level = 1; level < levels; ++level)
      east.write(fmt::format("part{}", level), fmt::format("#INCLUDE \"part{}\"\n", level + 1));
    east.write(fmt::format("part{}", levels), "");
    return check();
  };
  east.write("lsb.users", "#INCLUDE \"part1\"\n");
  expectAccepted(nest(bounds::kIncludeDepth));
  expectCheckFails(nest(bounds::kIncludeDepth + 1), "16 levels");
  expectCheckFails(nest(2000), "16 levels");
}

}  // namespace
}  // namespace ferry::test
