#include "tests/bench/scores.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "schema/wire/json.h"

namespace ferry::bench {
namespace {

// Three digits, and no exponent.
std::string rounded(double value) {
  const int decimals =
      value == 0 ? 0 : 2 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 4));
}

std::string withSpread(const Samples& samples) {
  if (samples.size() == 1) return rounded(samples.front());
  return fmt::format("{} ({} to {})", rounded(median(samples)), rounded(std::ranges::min(samples)),
                     rounded(std::ranges::max(samples)));
}

bool isMet(const Comparison& row) { return median(row.advantages()) >= row.target; }

std::string_view verdict(bool met) { return met ? "" : ": MISSED"; }

// The plot's axis is logarithmic, from 1/100 to 1000.
double xOf(double advantage) { return 520 + 80 * std::clamp(std::log10(advantage), -2.0, 3.0); }

std::string drawRow(const Comparison& row, std::size_t y) {
  const Samples advantages = row.advantages();
  const double x = xOf(median(advantages));
  const double right = std::max({xOf(std::ranges::max(advantages)), xOf(row.target), xOf(1)});
  return fmt::format(
      R"svg(<g transform="translate(0 {})"><text x="10" y="-2">{}</text>)svg"
      R"(<text x="10" y="12" font-size="11" fill="#555">against {}</text>)"
      R"(<path d="M{:.0f} 0H{:.0f}" stroke="{}" stroke-width="16"/>)"
      R"(<path d="M{:.0f} 0H{:.0f}" stroke="#000"/><path d="M{:.0f} -12l-5 -7h10z"/>)"
      R"(<text x="{:.0f}" y="4">{}×</text></g>)"
      "\n",
      y, row.what, row.rival, xOf(1), x, isMet(row) ? "#6aa5d8" : "#e69f4a",
      xOf(std::ranges::min(advantages)), xOf(std::ranges::max(advantages)), xOf(row.target),
      right + 8, rounded(median(advantages)));
}

}  // namespace

void printLine(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

double percentile(Samples samples, std::size_t percent) {
  std::ranges::sort(samples);
  return samples.at((samples.size() * percent + 99) / 100 - 1);
}

Samples Comparison::advantages() const {
  Samples all;
  for (std::size_t i = 0; i < ours.size(); ++i)
    all.push_back(better == Better::More ? ours[i] / theirs.at(i) : theirs.at(i) / ours[i]);
  return all;
}

void Scores::atLeast(std::string_view what, double figure, double target) {
  add({std::string(what), figure, fmt::format("at least {}", target), figure >= target});
}

void Scores::under(std::string_view what, double figure, double target) {
  add({std::string(what), figure, fmt::format("under {}", target), figure < target});
}

void Scores::add(Figure figure) {
  printLine(fmt::format("{:<88}{:>9}   {}{}", figure.what, rounded(figure.value), figure.target,
                        verdict(figure.met)));
  allMet_ = allMet_ && figure.met;
  figures_.push_back(std::move(figure));
}

void Scores::compare(Comparison comparison) {
  if (comparisons_.empty())
    printLine(
        "| Work | Ferry | Against | Its figure | Times better | Target "
        "|\n|---|---|---|---|---|---|");
  const Comparison& row = comparisons_.emplace_back(std::move(comparison));
  printLine(fmt::format("| {} | {} | {} | {} | {} | {:.2g}{} |", row.what, withSpread(row.ours),
                        row.rival, withSpread(row.theirs), withSpread(row.advantages()), row.target,
                        verdict(isMet(row))));
  allMet_ = allMet_ && isMet(row);
}

std::string Scores::json() const {
  std::vector<std::string> comparisons;
  for (const Comparison& row : comparisons_) {
    comparisons.push_back(fmt::format(
        R"({{"what":{},"against":{},"ours":[{}],"theirs":[{}],"advantage":[{}],"target":{},"met":{}}})",
        bytesToJson(row.what), bytesToJson(row.rival), fmt::join(row.ours, ","),
        fmt::join(row.theirs, ","), fmt::join(row.advantages(), ","), row.target, isMet(row)));
  }
  std::vector<std::string> figures;
  for (const Figure& figure : figures_) {
    figures.push_back(fmt::format(R"({{"what":{},"value":{},"target":{},"met":{}}})",
                                  bytesToJson(figure.what), figure.value,
                                  bytesToJson(figure.target), figure.met));
  }
  return fmt::format("{{\"comparisons\":[\n{}\n],\"figures\":[\n{}\n]}}\n",
                     fmt::join(comparisons, ",\n"), fmt::join(figures, ",\n"));
}

std::string Scores::plot() const {
  constexpr std::size_t kTop = 60;
  constexpr std::size_t kRow = 40;
  if (comparisons_.empty()) return "";
  const std::size_t bottom = kTop + kRow * comparisons_.size();
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{}" font-family="sans-serif" font-size="13">)"
      R"(<rect width="100%" height="100%" fill="#fff"/>)"
      R"(<text x="10" y="22" font-weight="bold">How many times better Ferry is. )"
      "Bar: median of the rounds. Line: their range. Triangle: target.</text>\n",
      bottom + 10);
  for (const double tick : {0.01, 0.1, 1.0, 10.0, 100.0, 1000.0}) {
    svg += fmt::format(
        R"(<path d="M{0:.0f} 40V{1}" stroke="{2}"/><text x="{0:.0f}" y="{3}" text-anchor="middle">{4}</text>)"
        "\n",
        xOf(tick), bottom - 16, tick == 1 ? "#000" : "#ddd", bottom, tick);
  }
  for (std::size_t i = 0; i < comparisons_.size(); ++i)
    svg += drawRow(comparisons_[i], kTop + kRow * i);
  return svg + "</svg>\n";
}

}  // namespace ferry::bench
