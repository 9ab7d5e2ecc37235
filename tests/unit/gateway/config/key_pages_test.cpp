// The manual's tables of keys, which follow the readers' tables.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "gateway/config/parse/key_table.h"
#include "gateway/config/readers/unused_settings.h"
#include "gateway/syntax/words.h"
#include "tests/support/generated_page.h"

namespace ferry::conf {
namespace {

void expectTable(const std::string& name, const std::vector<KeyInfo>& keys) {
  std::string table = "| Key | Default | Meaning |\n|---|---|---|\n";
  for (const KeyInfo& key : keys) {
    if (key.meaning.empty()) continue;
    table += fmt::format("| `{}` | {} | {}{}{} |\n", key.name, key.byDefault, key.meaning,
                         key.traits.manual.empty() ? "" : ". ", key.traits.manual);
  }
  test::expectGenerated(FERRY_DOCS "/reference/configuration.md", "keys of " + name, table);
}

TEST(GeneratedPages, TheKeysOfEachSection) {
  expectTable("Gateway", gatewayKeys());
  expectTable("Peer", peerKeys());
  expectTable("lsf.conf", lsfConfKeys());
  expectTable("the commands", commandKeys());
  expectTable("Queue", queueKeys());
  expectTable("lsb.params", parameterKeys());
}

TEST(GeneratedPages, TheSettingsThatGetAWarning) {
  std::string table = "| Setting | In Ferry |\n|---|---|\n";
  const std::vector<KeyInfo> gateway = lsfConfKeys();
  const std::vector<KeyInfo> commands = commandKeys();
  for (const MissedSetting& setting : missedSettings()) {
    EXPECT_EQ(std::ranges::count(gateway, setting.name, &KeyInfo::name) +
                  std::ranges::count(commands, setting.name, &KeyInfo::name),
              0)
        << setting.name << " is read";
    table +=
        fmt::format("| `{}` | {}{} |\n", setting.name,
                    syntax::upperCase(setting.outcome.substr(0, 1)), setting.outcome.substr(1));
  }
  test::expectGenerated(FERRY_DOCS "/reference/configuration.md", "ignored settings", table);
}

TEST(KeyPages, StateTheDefaultsThatBparamsShows) {
  std::size_t compared = 0;
  for (const KeyInfo& key : parameterKeys()) {
    std::string stated(key.byDefault);
    std::erase_if(stated, [](char c) { return c == '`' || c == ','; });
    const bool isInWords = stated == "none" || stated.find(' ') != std::string::npos;
    if (key.traits.inForce == nullptr || isInWords) continue;
    EXPECT_EQ(key.traits.inForce(Config()), stated) << key.name;
    ++compared;
  }
  EXPECT_GT(compared, 10U);
}

}  // namespace
}  // namespace ferry::conf
