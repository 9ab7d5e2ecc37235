#include <gmock/gmock.h>

#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

// `bsub` and the client library both take a script's directives this way.
std::string refusalOfScript(std::string_view script) try {
  ParsedSubmission().applyDirectives(script);
  return "";
} catch (const Error& error) {
  return error.what();
}

TEST(ForeignDirectives, AreRefusedByNameAndLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"#!/bin/sh\n#SBATCH --gres=gpu:1\ntrue", "#SBATCH on line 2: The script is for Slurm"},
      {"\xEF\xBB\xBF#SBATCH\t-n 4\r\ntrue\r\n", "#SBATCH on line 1"},
      {"#!/bin/bash -l\nset -e\n\n  #sbatch -n 4\ntrue", "#SBATCH on line 4"},
      {"#!/usr/bin/env python3\n#SBATCH -n 4\nprint(1)", "#SBATCH on line 2"},
      {"cat <<-'END' >x\n\tEND\n#SBATCH -n 4\n", "#SBATCH on line 3"},
      {"#PBS -l nodes=2\ntrue", "#PBS on line 1"},
      {"#$ -t 1-5\ntrue", "#$ on line 1: The script is for Grid Engine"},
      {"#flux: -N 2\ntrue", "#FLUX: on line 1"}};
  for (const auto& [script, refusal] : cases)
    EXPECT_THAT(refusalOfScript(script), testing::StartsWith(refusal));
}

TEST(ForeignDirectives, AreNotSeenInCommentsQuotedScriptsOrBesideBsubLines) {
  for (const char* script : {"#SBATCH -n 4\n#BSUB -n 4\ntrue", "##SBATCH -n 4\n# SBATCH -n 4\ntrue",
                             "#SBATCH lines were here\n#$HOME is big\n#$ ------\ntrue",
                             "sbatch << \"END\"\n#!/bin/sh\n#SBATCH -n 4\nEND\n",
                             "#!/usr/bin/python3\ntext = '''\n#SBATCH -n 4\n'''\n"}) {
    EXPECT_EQ(refusalOfScript(script), "") << script;
  }
}

}  // namespace
}  // namespace ferry::syntax
