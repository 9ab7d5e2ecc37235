// The forms that directives take in people's job scripts.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/submit/submission.h"
#include "schema/logic/indexes.h"
#include "tests/unit/gateway/syntax/error_of.h"

namespace ferry::syntax {
namespace {

using Words = std::vector<std::string>;

ParsedSubmission read(const std::string& script) {
  ParsedSubmission submission;
  submission.applyDirectives(script);
  return submission;
}

Submit with(const std::string& options) { return read("#BSUB " + options).request; }

TEST(ScriptForms, DirectivesMayComeLateAmongCommentsAndDisabledLines) {
  const Submit request = read(std::string(17, '\n') +
                              "#BSUB-J late\n\n# why\n##BSUB -q off\n## bsub -q off\n"
                              "#BSUB -P 1000Genomes \t# who pays\n#BSUB -x\t ")
                             .request;
  EXPECT_EQ(request.name, "late");
  EXPECT_EQ(request.project, "1000Genomes");
  EXPECT_TRUE(request.queues.empty());
  EXPECT_TRUE(request.resources.exclusive);
}

TEST(ScriptForms, AnyInterpretersLineIsKept) {
  for (const std::string first : {"#!/bin/csh -v\n", "#!/bin/tcsh\n", "#/bin/bash\n"}) {
    EXPECT_EQ(cleanScript(first + "date"), first + "date\n");
  }
}

TEST(ScriptForms, ALineMayHoldSeveralOptionsAndNothingIsExpanded) {
  const Submit request = with("-W 15 -n 1,1 -N -u ${USER}@example.org -L /bin/bash -g /lab -G bio");
  EXPECT_EQ(request.runLimit, Seconds(900));
  EXPECT_EQ(request.resources.maxTasks, 0U);
  EXPECT_EQ(request.details.mail, (MailOptions{.address = "${USER}@example.org", .atEnd = true}));
  EXPECT_EQ((Words{request.details.loginShell, request.jobGroup, request.userGroup}),
            (Words{"/bin/bash", "/lab", "bio"}));
}

TEST(ScriptForms, RequirementsAddUpHoweverTheyAreQuoted) {
  EXPECT_EQ(with("-R rusage[mem=8] -R haswell -R 'span[ptile=64] ' -n 1 -R \"model=X\"")
                .resources.requirementTexts,
            (Words{"rusage[mem=8]", "haswell", "span[ptile=64]", "model=X"}));
  for (const std::string text : {"select [ngpus>0] rusage [ngpus_excl_p=4]", "select[model == X]",
                                 "rusage[mem=60GB, tmp=60GB]", "rusage[mem=30000,scratch=2000]"}) {
    EXPECT_EQ(with("-R \"" + text + "\"").resources.requirementTexts, Words{text});
  }
}

TEST(ScriptForms, RunLimitsAreMinutesOrHoursAndMinutes) {
  for (const auto& [text, minutes] : {std::pair("2", 2),
                                      {"36000", 36'000},
                                      {"0:10", 10},
                                      {"00:08", 8},
                                      {"47:50", 2870},
                                      {"1:0", 60}}) {
    EXPECT_EQ(with(std::string("-W ") + text).runLimit, Seconds(minutes * 60)) << text;
  }
}

TEST(ScriptForms, ArraysAreRangesOrLists) {
  EXPECT_EQ(countIndexes(with("-J a[1-10000]").details.indexes), 10'000U);
  EXPECT_EQ(countIndexes(with("-J \"a[335-365]\"").details.indexes), 31U);
  EXPECT_EQ(toString(with("-J a[2,29,71,73,127]").details.indexes), "2,29,71,73,127");
  EXPECT_EQ(with("-J 'a[1-300]%5'").details.arrayLimit, 5U);
}

TEST(ScriptForms, DependenciesNeedQuotesOnlyForBlanks) {
  EXPECT_EQ(with("-w done(7654321)").details.dependency, "done(7654321)");
  EXPECT_EQ(with("-w done(prepare)").details.dependency, "done(prepare)");
  EXPECT_EQ(with("-w 'done(sim[1-100])'").details.dependency, "done(sim[1-100])");
  EXPECT_EQ(with("-w \"done(a) && done(b) && done(c)\"").details.dependency,
            "done(a) && done(b) && done(c)");
}

TEST(ScriptForms, TheLastGpuRequestWins) {
  for (const std::string text : {"num=1:mode=shared:mps=yes:", "num=1/host", "num=1/task"}) {
    EXPECT_EQ(with("-gpu num=4 -gpu \"" + text + "\"").resources.gpuText, text);
  }
}

TEST(ScriptForms, HooksAndHostsAreLists) {
  EXPECT_EQ(read("#BSUB -a 'docker(lab/tool:2.1)'").hooks,
            (std::vector<HookCall>{{"docker", {"lab/tool:2.1"}}}));
  EXPECT_EQ(read("#BSUB -a poe").hooks, std::vector<HookCall>{{"poe"}});
  EXPECT_EQ(with("-m \"n1 n2 n3\"").resources.hosts,
            (std::vector<HostChoice>{{"n1"}, {"n2"}, {"n3"}}));
  EXPECT_EQ(with("-I").details.interaction, Interaction::Streams);
}

TEST(ScriptForms, AWorkingFolderMayBeginAtTheHome) {
  EXPECT_EQ(with("-cwd $HOME/run").details.workDir, "~/run");
  EXPECT_EQ(with("-cwd ${HOME}").details.workDir, "~");
  EXPECT_EQ(with("-cwd $HOMES/$HOME").details.workDir, "$HOMES/$HOME");
}

TEST(ScriptForms, TheTypographyOfAWebPageReadsAsPlainText) {
  const Submit pasted = with("\u2013J\u00A0\u201Cmy job\u201D \u2013R span[hosts=1]\u200B");
  EXPECT_EQ(pasted.name, "my job");
  EXPECT_EQ(pasted.details.requestedResources, "span[hosts=1]");
  EXPECT_EQ(with("-J ann\u2019s\u2013run # it's hers").name, "ann\u2019s\u2013run");
  EXPECT_EQ(with("-J '\u2013\u00A0\u201Ca\u201D'").name, "\u2013\u00A0\u201Ca\u201D");
  EXPECT_EQ(errorOf(read, "#BSUB -J \u201Copen"), "#BSUB on line 1: A quote is not closed");
}

TEST(ScriptForms, WhatFerryCannotDoIsRefusedByNameAndLine) {
  for (const std::string option : {"-cn_mem", "-stage"}) {
    EXPECT_EQ(errorOf(read, "#!/bin/sh\n#BSUB " + option + " 2\n"),
              "#BSUB on line 2: " + option + ": Option is not supported by Ferry");
  }
}

}  // namespace
}  // namespace ferry::syntax
