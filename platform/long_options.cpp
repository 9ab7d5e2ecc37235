#include "platform/long_options.h"

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>

#include "platform/spawn.h"

namespace ferry {
namespace {

// getopt_long() returns this plus an option's place in the table, unless the option has a letter.
constexpr int kFirstLongCode = 256;

struct OptionRow {
  std::string name;
  int code = 0;
  int colons = 0;  // The same numbers as no_argument, required_argument and optional_argument.
};

std::vector<OptionRow> rowsOf(std::string_view table) {
  std::vector<OptionRow> rows;
  while (!table.empty()) {
    const std::string_view word = table.substr(0, table.find(' '));
    table.remove_prefix(std::min(word.size() + 1, table.size()));
    if (word.empty()) continue;
    const std::size_t slash = word.find('/');
    rows.push_back({std::string(word.substr(0, word.find_first_of("/:"))),
                    slash == std::string_view::npos ? kFirstLongCode + static_cast<int>(rows.size())
                                                    : word.at(slash + 1),
                    static_cast<int>(std::ranges::count(word, ':'))});
  }
  return rows;
}

[[noreturn]] void refuseOption(const std::vector<OptionRow>& rows, std::string_view typed) {
  constexpr std::size_t kQuotedBytes = 60;
  if (const auto row = std::ranges::find(rows, optopt, &OptionRow::code); row != rows.end()) {
    const char* fault = row->colons == 0 ? "doesn't allow an argument" : "requires an argument";
    throw BadLongOption(fmt::format("option '--{}' {}", row->name, fault), "");
  }
  if (optopt != 0)
    throw BadLongOption(fmt::format("invalid option -- '{}'", static_cast<char>(optopt)), "");
  const std::string name(typed.substr(2, std::min(typed.find('='), kQuotedBytes) - 2));
  const auto begins = [&](const OptionRow& row) { return row.name.starts_with(name); };
  throw BadLongOption(std::ranges::any_of(rows, begins)
                          ? fmt::format("option '--{}' is ambiguous", name)
                          : fmt::format("unrecognized option '--{}'", name),
                      name);
}

}  // namespace

bool LongArguments::has(std::string_view name) const {
  return std::ranges::find(options, name, &LongOption::name) != options.end();
}

std::string LongArguments::value(std::string_view name) const {
  const auto last = std::ranges::find(options.rbegin(), options.rend(), name, &LongOption::name);
  return last == options.rend() ? "" : last->value;
}

LongArguments readLongOptions(std::string_view table, std::span<const std::string> words,
                              Operands operands) {
  const std::vector<OptionRow> rows = rowsOf(table);
  // With a leading `-`, each operand is returned in its turn, whatever POSIXLY_CORRECT says.
  std::string letters = operands == Operands::EndOptions ? "+:" : "-:";
  std::vector<option> known;
  for (const OptionRow& row : rows) {
    known.push_back({row.name.c_str(), row.colons, nullptr, row.code});
    if (row.code >= kFirstLongCode) continue;
    letters += static_cast<char>(row.code);
    letters.append(static_cast<std::size_t>(row.colons), ':');
  }
  known.emplace_back();

  std::vector<std::string> line{""};
  line.insert(line.end(), words.begin(), words.end());
  const std::vector<char*> pointers = nullTerminated(line);
  const auto next = [&] {
    return ::getopt_long(static_cast<int>(line.size()), pointers.data(), letters.c_str(),
                         known.data(), nullptr);
  };
  LongArguments arguments;
  optind = 0;  // This makes getopt_long() forget the last line.
  for (int code = next(); code != -1; code = next()) {
    const std::string value = optarg == nullptr ? "" : optarg;
    if (code == '?' || code == ':') refuseOption(rows, line[static_cast<std::size_t>(optind) - 1]);
    if (code == 1) {
      arguments.operands.push_back(value);
    } else {
      arguments.options.push_back({std::ranges::find(rows, code, &OptionRow::code)->name, value});
    }
  }
  arguments.operands.insert(arguments.operands.end(), line.begin() + optind, line.end());
  return arguments;
}

std::vector<std::string> longOptionNames(std::string_view table) {
  std::vector<std::string> names;
  for (OptionRow& row : rowsOf(table)) names.push_back(std::move(row.name));
  return names;
}

}  // namespace ferry
