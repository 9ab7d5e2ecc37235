#include "cluster_adapter/slurm/node/srun_words.h"

#include <gmock/gmock.h>

namespace ferry::slurm {
namespace {

using SrunWords = std::vector<std::string>;

TEST(SrunWords, TheCommandIsFoundAfterOptionsOfEveryForm) {
  for (const SrunWords& options : std::vector<SrunWords>{{},
                                                         {"-n", "2"},
                                                         {"-n2", "-l"},
                                                         {"-lun", "2"},
                                                         {"--ntasks", "2", "--exclusive"},
                                                         {"--ntasks=2", "--label"},
                                                         {"-K1"},
                                                         {"-K"},
                                                         {"-J", "-x"}}) {
    SrunWords words = options;
    words.insert(words.end(), {"prog", "-n", "3"});
    const StepCall call = readSrunWords(words);
    EXPECT_EQ(call.options, options);
    EXPECT_THAT(call.command, testing::ElementsAre("prog", "-n", "3"));
  }
  EXPECT_THAT(readSrunWords(SrunWords{"--", "-odd"}).command, testing::ElementsAre("-odd"));
  EXPECT_THAT(readSrunWords(SrunWords{"--version"}).command, testing::IsEmpty());
}

TEST(SrunWords, AWorkingFolderIsNotedAndAFileOfCommandsIsRefused) {
  EXPECT_EQ(readSrunWords(SrunWords{"-D", "sub", "pwd"}).workDir, "sub");
  EXPECT_EQ(readSrunWords(SrunWords{"--chdir=sub", "pwd"}).workDir, "sub");
  EXPECT_EQ(readSrunWords(SrunWords{"--multi-prog", "tasks"}).unwrappable, "--multi-prog");
  EXPECT_THAT(readSrunWords(SrunWords{"-o", "a", "-n2", "--error=b", "c"}).fileNames,
              testing::ElementsAre(1, 3));
}

}  // namespace
}  // namespace ferry::slurm
