#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/words.h"
#include "schema/logic/requirement_text.h"

namespace ferry::syntax {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

constexpr std::uint64_t kGiB = 1024 * bounds::kMiB;

Dialect siteWithUnit(double bytes) { return {bytes, bytes, "X86_64"}; }

// What the call returns, or the message of the Error that it throws.
template <class Call>
std::string outcomeOf(Call call) try {
  return call();
} catch (const Error& error) {
  return error.what();
}

template <class Call>
std::string refusalOf(Call call) {
  return outcomeOf([&] {
    call();
    return "accepted";
  });
}

// With sizes in MB.
std::string reading(const std::string& text, double unit = bounds::kMiB) {
  return outcomeOf([&] {
    const StatedRequirement stated = parseRequirement(text, siteWithUnit(unit));
    return requirementText({resolveSelect(stated.select, siteWithUnit(unit)), stated.order,
                            stated.same, resolveUsage(stated.usage, siteWithUnit(unit)),
                            stated.span.value_or(Span())});
  });
}

std::vector<SelectStep> stepsOf(const std::string& text) {
  return resolveSelect(parseRequirement(text, {}).select, {});
}

Submit resourceRequestOf(const std::vector<std::string>& words, const std::string& script = "") {
  ParsedSubmission submission;
  submission.applyDirectives(script);
  submission.apply(parseArguments(kSubmitOptions, words).options);
  return submission.request;
}

std::string repeated(const std::string& piece, std::size_t count) {
  return join(std::vector(count, piece), "");
}

TEST(Requirements, AreReadAsPeopleWriteThem) {
  for (const auto& [text, meant] :
       Cases{{"haswell", "select[haswell]"},
             {"mem > 40000", "select[mem > 40000]"},
             {"Mem24 span[hosts=1]", "select[Mem24] span[hosts=1]"},
             {"rusage[mem=8]select[mem>8]", "select[mem > 8] rusage[mem=8.00]"},
             {" SELECT\t[ MEM >= 2g ]\r\n", "select[mem >= 2048]"},
             {"select[swap>1 && cpu<.5 && CPU]", "select[swp > 1 && r1m < 0.5 && CPU]"},
             {"model=X", "select[model == X]"},
             {"hname!='a' && hname != \"n-06\" && hname!=n-07.lab",
              "select[hname != a && hname != 'n-06' && hname != 'n-07.lab']"},
             {"'a'==hname || X86_64==type", "select[hname == a || type == X86_64]"},
             {"defined( bigmem ) && definedly", "select[defined(bigmem) && definedly]"},
             {"rusage [mem=60GB, tmp = 1 GB :scratch=2000:]",
              "rusage[mem=61440.00:tmp=1024.00:scratch=2000.00]"},
             {"rusage[mem=250.5/TASK:swp=1/host:tmp=2/job]",
              "rusage[mem=250.50/task:swp=1.00/host:tmp=2.00/job]"},
             {"rusage[mem=1KB]", "rusage[mem=0.001]"},
             {"order[-slots:Mem] same[type:model]", "order[-slots:mem] same[type:model]"},
             {"span[ptile='!']", "span[ptile='!']"},
             {"span[ block = 4 ]", "span[block=4]"},
             {"span[stripe]", "span[stripe]"},
             {"span[stripe=2]", "span[stripe=2]"},
             {"select[] rusage[]", ""}}) {
    EXPECT_EQ(reading(text), meant) << text;
  }
}

TEST(Requirements, BindOperatorsAsLsfDoes) {
  for (const auto& [text, meant] :
       Cases{{"a || (b && (!c))", "a || b && !c"},
             {"(a || b) && c", "(a || b) && c"},
             {"((ncpus - 1) - (2 * slots)) > 3", "ncpus - 1 - 2 * slots > 3"},
             {"ncpus - (1 - slots)", "ncpus - (1 - slots)"},
             {"(a < b) == (c < d)", "a < b == c < d"},
             {"(-ut) * 2", "-ut * 2"}}) {
    EXPECT_EQ(reading(text), "select[" + meant + "]");
    EXPECT_EQ(stepsOf(text), stepsOf(meant)) << text;
  }
}

TEST(Requirements, SettleAnyAndLocal) {
  EXPECT_EQ(reading("type==any"), "");
  EXPECT_EQ(reading("type==any && model==ANY && bigmem"), "select[bigmem]");
  EXPECT_EQ(reading("mem>1 && (a || type==any)"), "select[mem > 1]");
  EXPECT_EQ(reading("type!=any"), "select[0]");
  EXPECT_EQ(reading("type==local"), "select[type == X86_64]");
}

TEST(Requirements, GiveTheSitesUnitToSizesAlone) {
  for (const auto& [text, meant] :
       Cases{{"select[mem>2] rusage[mem=2]", "select[mem > 2048] rusage[mem=2048.00]"},
             {"2 < maxmem && ncpus > 2", "select[2048 < maxmem && ncpus > 2]"},
             {"mem > 100MB", "select[mem > 100]"},
             {"tmp > 2 rusage[tmp=2:lic=2]", "select[tmp > 2] rusage[tmp=2.00:lic=2.00]"},
             {"mem / 2 > 1 + 2", "select[mem / 2 > 1024 + 2048]"},
             {"mem > ncpus * 2", "select[mem > ncpus * 2048]"},
             {"mem > 2 * 3", "select[mem > 2048 * 3]"},
             {"mem > 0.5 * maxmem", "select[mem > 0.5 * maxmem]"},
             {"mem / maxmem > 0.5", "select[mem / maxmem > 0.5]"}}) {
    EXPECT_EQ(reading(text, kGiB), meant) << text;
  }
  EXPECT_THAT(reading("mem > ncpus", kGiB), HasSubstr("has no unit"));
  EXPECT_TRUE(stepsOf("mem > 2").at(1).isSize);
  EXPECT_FALSE(stepsOf("ut > 2").at(1).isSize);
}

TEST(Requirements, ThatAreMalformedAreRefusedWithThePlace) {
  for (const auto& [text, words] :
       Cases{{"select[mem>>3]",
              "select section near \">3]\" (character 12): Expected number, string"},
             {"select[mem>3", "at the end"},
             {"select[(a]", "near \"]\" (character 10)"},
             {"a & b", "near \"& b\""},
             {"mem > 4X", "near \"4X\""},
             {"ncpus > 4GB", "take a unit"},
             {"hname > 3", "only with == and !="},
             {"hname == 'a;b'", "A string holds only"},
             {"hname == '-x'", "A string holds only"},
             {"hname == 'a", "near \"'a\""},
             {"mem == 'a'", "A string is compared with"},
             {"rusage[mem=1] bigmem", "near \"bigmem\""},
             {"usage[mem=1]", "The sections are"},
             {"rusage[mem]", "Error in rusage section near \"mem]\""},
             {"rusage[mem=-1]", "mem takes a size"},
             {"rusage[lic=1G]", "no unit"},
             {"rusage[memory=8G]", "for memory write mem"},
             {"rusage[mem=1:mem=2]", "reserved twice"},
             {"rusage[mem=1/core]", "/job, /host or /task"},
             {"rusage[mem=99999999999999999999]", "past the bound"},
             {"rusage[mem=1:duration=soon]", "duration takes"},
             {"rusage[ut=0.5/task]", "ut is not a consumable resource"},
             {"rusage[ncpus=2]", "ncpus is not a consumable resource"},
             {"rusage[ngpus_physical=1/job]", "not by /job"},
             {"span[hosts=2]", "hosts takes 1"},
             {"span[ptile=0]", "ptile takes"},
             {"span[hosts=1:ptile=2]", "only one of"},
             {"same[-type]", "Only order"}}) {
    EXPECT_THAT(reading(text), HasSubstr(words)) << text;
    EXPECT_THAT(reading(text), testing::EndsWith(". Bad resource requirement syntax")) << text;
  }
  EXPECT_EQ(reading("select[a] select[b]"), "Error near \"select\" : duplicate section");
  EXPECT_EQ(reading("a Select[b]"), "Error near \"select\" : duplicate section");
}

TEST(Requirements, ThatFerryCannotKeepAreRefusedByName) {
  for (const auto& [text, name] :
       Cases{{"1*{mem>5} + 9*{mem>1}", "A compound requirement"},
             {"{a} || {b}@4", "An alternative requirement"},
             {"rusage[a=1 || b=1]", "An alternative (||) in rusage[]"},
             {"rusage[mem=(2 1):duration=(1 2)]", "A reservation in phases"},
             {"cu[type=rack:excl]", "cu[excl]"},
             {"a affinity[socket(1)]", "affinity[socket]"},
             {"affinity[core(1,exclusive=(numa,alljobs))]", "affinity[exclusive=(numa)]"},
             {"span[ptile='!',HP:8]", "A ptile for each type"},
             {"span[gtile=2]", "span[gtile]"},
             {"model==local", "model == local"}}) {
    EXPECT_THAT(reading(text), testing::StartsWith(name));
    EXPECT_THAT(reading(text), HasSubstr("is not supported by Ferry"));
  }
}

TEST(Requirements, ThatOnlyTunePlacementAreListedAsHints) {
  const StatedRequirement stated = parseRequirement(
      "CU[type=rack] affinity [ Core(3, same=numa, exclusive=(core,injob)) * 2 : cpubind=core ]",
      {});
  EXPECT_EQ(stated.boundCpus, 6U);
  EXPECT_THAT(stated.hints, testing::ElementsAre("cu[type=rack]", "affinity[same=numa]"));
  EXPECT_EQ(reading("order[!mem]"), "order[mem]");
  EXPECT_THAT(reading("affinity[core(0)]"), HasSubstr("A count is from 1 to 65535"));
  EXPECT_THAT(reading("affinity[core(2]"), HasSubstr("Error in affinity section"));
}

TEST(Requirements, HaveBounds) {
  const auto nested = [](std::size_t levels) {
    return repeated("(", levels) + "a" + repeated(")", levels);
  };
  EXPECT_EQ(reading(nested(64)), "select[a]");
  EXPECT_THAT(reading(nested(65)), HasSubstr("bound of 64 levels"));
  EXPECT_THAT(reading(repeated("(", 60'000)), HasSubstr("bound of 64 levels"));
  EXPECT_THAT(reading(repeated("!", 60'000) + "a"), HasSubstr("bound of 64 levels"));
  const std::string longest = "mem>" + repeated("1+", 32'765) + "11";
  ASSERT_EQ(longest.size(), bounds::kExpressionBytes);
  EXPECT_EQ(stepsOf(longest).size(), 65'533U);
  EXPECT_THAT(reading(longest + "1"), HasSubstr("bound of 65536 bytes"));
  EXPECT_THAT(refusalOf([&] { resourceRequestOf({"-R", longest, "-R", "a"}); }),
              HasSubstr("bound of 65536 bytes"));
  EXPECT_THAT(refusalOf([] { resourceRequestOf({}, repeated("#BSUB -R a\n", 257)); }),
              HasSubstr("line 257: -R is past the bound of 256"));
}

TEST(GpuStrings, AreReadKeyByKey) {
  const StatedGpu gpu =
      parseGpu("NUM = 2/Task:mode=exclusive_process:mps=yes:gmodel=K80-12G:gmem=2:aff=no:",
               siteWithUnit(kGiB));
  EXPECT_EQ(gpu.count, 2U);
  EXPECT_EQ(gpu.per, Per::Task);
  EXPECT_EQ(gpu.exclusiveProcess, true);
  EXPECT_EQ(gpu.mps, true);
  EXPECT_EQ(gpu.model, "K80-12G");
  EXPECT_EQ(sizeInBytes(amountOf("mem", gpu.memory.value(), siteWithUnit(kGiB))), 2 * kGiB);
  EXPECT_EQ(gpu.exclusiveJob, std::nullopt);
  EXPECT_TRUE(parseGpu("-", {}).asked);
  EXPECT_EQ(parseGpu("-", {}).count, std::nullopt);
}

TEST(GpuStrings, ThatAreMalformedOrUnsupportedAreRefused) {
  for (const auto& one : Cases{{"num=1/job", "not by /job"},
                               {"num=1.5", "whole numbers"},
                               {"num=1001", "up to 1000"},
                               {"2", "The keys are"},
                               {"mode=fast", "near \"mode=fast\""},
                               {"gmodel=a,b", "gmodel takes"},
                               {"num=1:nvlink=yes", "nvlink is not supported"},
                               {"mps=per_gpu", "mps=per_gpu is not supported"}}) {
    EXPECT_THAT(refusalOf([&] { parseGpu(one.first, {}); }), HasSubstr(one.second));
  }
}

TEST(MemoryLimits, TakeUnitsInAnyCaseAndRoundUpToTheSitesUnit) {
  EXPECT_EQ(parseMemoryLimit("4g", {}).bytes, 4 * kGiB);
  EXPECT_EQ(parseMemoryLimit("81920", {}).bytes, 80 * bounds::kMiB);
  EXPECT_EQ(parseMemoryLimit("1.5", siteWithUnit(bounds::kMiB)).bytes, 2 * bounds::kMiB);
  EXPECT_EQ(parseMemoryLimit("1024KB", siteWithUnit(bounds::kMiB)).bytes, bounds::kMiB);
  EXPECT_FALSE(parseMemoryLimit("4GB", {}).stated.hard);
  EXPECT_TRUE(parseMemoryLimit(" 4 GB! ", {}).stated.hard);
  for (const std::string text : {"0", "-1", "!", "4GiB", "4!!", "1e3", "2EB", "inf"}) {
    EXPECT_THAT(refusalOf([&] { parseMemoryLimit(text, {}); }),
                HasSubstr("MEMLIMIT value <" + text + "> is not valid"));
  }
}

TEST(HostChoices, AreReadWithTheirMarks) {
  EXPECT_EQ(hostChoicesText(parseHosts("a b+2 c! d@west+ e+3! a others")),
            "a b+2 c! d@west+1 e!+3 others");
  for (const std::string word : {"-w", "a,b", "a@", "@west", "a+x", "a!b", "a!!", "n[1-2]", "~a"}) {
    EXPECT_THAT(refusalOf([&] { parseHosts(word); }), HasSubstr(word + ": Bad host name"));
  }
}

TEST(FileCopies, KeepTheirPathsAsTyped) {
  EXPECT_EQ(parseFileCopy("a > b"), (FileCopy{"a", "b", true, false}));
  EXPECT_EQ(parseFileCopy("a<b"), (FileCopy{"a", "b", false, true}));
  EXPECT_EQ(parseFileCopy("/d/a <<"), (FileCopy{"/d/a", "/d/a", false, true, true}));
  EXPECT_EQ(parseFileCopy("it's \"a\" >< -b\n%c"), (FileCopy{"it's \"a\"", "-b\n%c", true, true}));
  EXPECT_EQ(parseFileCopy("a>1 <> b<2"), (FileCopy{"a>1", "b<2", true, true}));
  for (const std::string text : {"", "a", "> b", "a >> b", "a > b > c"}) {
    EXPECT_THAT(refusalOf([&] { parseFileCopy(text); }), HasSubstr("Bad argument for option -f"))
        << text;
  }
}

TEST(ResourceOptions, AddUpOrGiveWayToTheCommandLine) {
  const Submit request = resourceRequestOf(
      {"-R", "c", "-M", "2", "-f", "x >", "-n", "2,4", "-x", "-c", "1:30"},
      "#BSUB -R a -M 1 -f 'y <' -gpu num=1\r\n#BSUB-R rusage[mem=1:duration=1h] -gpu - -app "
      "p -m h\r\n");
  const ResourceOptions& resources = request.resources;
  EXPECT_THAT(resources.requirementTexts, ElementsAre("a", "rusage[mem=1:duration=1h]", "c"));
  EXPECT_EQ(resources.requirements.at(2).select.at(0).text, "c");
  EXPECT_TRUE(resources.gpu.asked && !resources.gpu.count && resources.exclusive);
  EXPECT_THAT(resources.hosts, ElementsAre(HostChoice{"h"}));
  EXPECT_EQ(resources.memoryLimit.value().size.number, 2);
  EXPECT_EQ(resources.cpuLimit, Seconds(5400));
  EXPECT_EQ(resources.maxTasks, 4U);
  EXPECT_EQ(resources.application, "p");
  EXPECT_EQ(request.details.requestedResources, "a rusage[mem=1:duration=1h] c");
  EXPECT_THAT(request.details.unusedOptions, ElementsAre(HasSubstr("-R duration and decay")));
  EXPECT_EQ(request.details.copies.size(), 2U);
}

TEST(ResourceOptions, AreCheckedBeforeTheyAreSent) {
  EXPECT_THAT(refusalOf([] { resourceRequestOf({}, "\n#BSUB -R 'mem >'"); }),
              HasSubstr("#BSUB on line 2: Error in select"));
  EXPECT_THAT(refusalOf([] { resourceRequestOf({"-c", "01:00:00"}); }), HasSubstr("Bad CPULIMIT"));
  EXPECT_THAT(refusalOf([] { resourceRequestOf({"-mem", "4"}); }),
              HasSubstr("-mem: Illegal option"));
}

}  // namespace
}  // namespace ferry::syntax
