// What derives from the table of options, and how the text of release 0.2.0 becomes typed values.
#include "gateway/syntax/submit/option_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "gateway/syntax/submit/modification.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/submit/text_options.h"
#include "schema/logic/abilities.h"
#include "schema/wire/codec.h"
#include "tests/support/arbitrary.h"
#include "tests/unit/gateway/syntax/error_of.h"

namespace ferry::syntax {
namespace {

using test::spelledOut;
using testing::ElementsAre;
using testing::HasSubstr;

Submit fromBsub(const std::string& options) {
  ParsedSubmission submission;
  submission.applyDirectives("#BSUB " + options);
  return submission.request;
}

ModifyJob fromBmod(const std::string& options) {
  return parseModification(parseArguments(kModifyOptions, wordsOfLine(options)).options, nullptr);
}

TEST(TableOfOptions, HasNoNameOrVariableTwice) {
  std::set<std::string_view> names;
  for (const KnownOption& option : bmodOptions())
    EXPECT_TRUE(names.insert(option.name).second) << option.name;
  for (const SubmitOption& option : submitOptions()) {
    const std::string_view variable = option.hook.variable;
    EXPECT_TRUE(variable.empty() || names.insert(variable).second) << variable;
  }
}

TEST(TableOfOptions, HasWhatEachRowNeeds) {
  for (const SubmitOption& option : submitOptions()) {
    SCOPED_TRACE(option.usage);
    const bool isChanged = option.bmod.scope != ModifyScope::Never && !option.help.empty();
    EXPECT_TRUE(!isChanged || option.value.copy != nullptr);
    EXPECT_TRUE(option.bound.bytes == 0 || option.value.text != nullptr);
    EXPECT_TRUE(option.bmod.sameAs.empty() || findSubmitOption(option.bmod.sameAs) != nullptr);
    if (option.ability.isNeeded == nullptr) continue;
    EXPECT_THAT(ability::kOfRunner, testing::Contains(option.ability.name));
  }
}

TEST(TableOfOptions, GivesTheNeedsByTheNamesThatPeersKnow) {
  EXPECT_THAT(needsOf(fromBsub("-J plain -o out")), ElementsAre());
  EXPECT_THAT(needsOf(fromBsub("-J a[1-2] -E a -Ep b -L /bin/sh -Is -U r")),
              testing::UnorderedElementsAre("arrays", "-E", "-Ep", "-L", "-I", "-U"));
}

TEST(TableOfOptions, GivesBmodItsResetsAndOtherForms) {
  const ModifyJob request = fromBmod("-W 5 -Wn -oo logs/ -Ne -rn -clustern -Ln -L /bin/sh");
  EXPECT_THAT(request.options, ElementsAre("L", "N", "W", "clusters", "o", "r"));
  EXPECT_EQ(request.values.runLimit, Seconds(0));
  EXPECT_EQ(request.values.rerun, Rerun::No);
  EXPECT_EQ(request.values.details.output.path, "logs/");
  EXPECT_EQ(request.values.details.loginShell, "/bin/sh");
  EXPECT_TRUE(appliesAfterStart(fromBmod("-J %3")));
  EXPECT_FALSE(appliesAfterStart(fromBmod("-J name")));
  EXPECT_FALSE(appliesAfterStart(fromBmod("-J %3 -x")));
  EXPECT_EQ(errorOf(fromBmod, "-K"), "-K: Option is not supported by Ferry");
  EXPECT_THAT(errorOf(fromBsub, "-Z date"), HasSubstr("-Z: Illegal option"));
}

TEST(TypedValues, SayWhereNoUnitWasGiven) {
  const ResourceOptions resources = fromBsub("-R 'mem > 0.0625 rusage[tmp=2K]' -M 3!").resources;
  EXPECT_EQ(
      spelledOut(resources.requirements.at(0)),
      spelledOut(StatedRequirement{
          .select = {{Operation::Name, {}, "mem"}, {.figure = {0.0625}}, {Operation::Greater}},
          .usage = {{"tmp", {2, 1024}}}}));
  EXPECT_EQ(spelledOut(resources.memoryLimit.value()), spelledOut(StatedMemoryLimit{{3}, true}));
}

// The fields that `bsub` and `bmod` of 0.2.0 fill for the options of kTypedOptions.
Submit asSentByTheRelease() {
  return {.details = {.unusedOptions = {"-sp 7"},
                      .requestedResources = "mem>2 rusage[mem=1G/task]",
                      .dependency = "done(3[1-4]) && !a*"},
          .resources = {.requirementTexts = {"mem>2", "rusage[mem=1G/task]"},
                        .gpuText = "num=2:gmem=4",
                        .hostsText = "a+1 b@west",
                        .memoryLimitText = "4G!"},
          .priorityText = "7",
          .reservationText = "ann@lab#1@west",
          .apsText = "system=-0.5"};
}

constexpr const char* kTypedOptions =
    "-R mem>2 -R rusage[mem=1G/task] -gpu num=2:gmem=4 -m 'a+1 b@west' -M 4G! -sp 7 "
    "-U ann@lab#1@west -w 'done(3[1-4]) && !a*' -aps system=-0.5";

Submit upgraded(Submit submit) {
  RequestBody body = decode<Request>(encode(Request{.body = SubmitMany{{std::move(submit)}}})).body;
  upgradeTextOptions(body);
  return std::get<SubmitMany>(body).jobs.at(0);
}

TEST(TextOptions, BecomeWhatTheNewCommandSends) {
  const Submit submit = upgraded(asSentByTheRelease());
  EXPECT_EQ(spelledOut(submit), spelledOut(upgraded(fromBmod(kTypedOptions).values)));
  EXPECT_EQ(spelledOut(upgraded(submit)), spelledOut(submit));
  EXPECT_EQ(submit.resources.requirements.size(), 2U);
  EXPECT_EQ(submit.resources.gpu.count, 2U);
  EXPECT_THAT(submit.resources.hosts, ElementsAre(HostChoice{"a", "", 1}, HostChoice{"b", "west"}));
  EXPECT_TRUE(submit.resources.memoryLimit.value().hard);
  EXPECT_EQ(submit.priority, 7U);
  EXPECT_EQ(submit.reservation.value().id, "ann@lab#1");
  EXPECT_EQ(submit.reservation.value().cluster, "west");
  EXPECT_EQ(submit.aps, (ApsOverride{ApsKind::System, -500}));
  EXPECT_EQ(submit.dependency.size(), 4U);
}

TEST(TextOptions, AreAllSentForTheGatewayOfTheRelease) {
  Submit sent = fromBmod(kTypedOptions).values;
  sent.resources.requirements.clear();
  sent.resources.gpu = {};
  sent.resources.hosts.clear();
  sent.resources.memoryLimit.reset();
  sent.priority.reset();
  sent.reservation.reset();
  sent.aps = {};
  sent.dependency.clear();
  EXPECT_EQ(spelledOut(sent), spelledOut(asSentByTheRelease()));
}

TEST(TextOptions, GiveWayToATypedValueAndAreRefusedIfMalformed) {
  const Submit both{.resources = {.hosts = {{"typed"}}, .hostsText = "text"}};
  EXPECT_THAT(upgraded(both).resources.hosts, ElementsAre(HostChoice{"typed"}));
  EXPECT_THAT(errorOf(upgraded, Submit{.apsText = "high"}), HasSubstr("high: Bad APS value"));
  EXPECT_EQ(upgraded({.priorityText = "high"}).priority, 0U);
}

}  // namespace
}  // namespace ferry::syntax
