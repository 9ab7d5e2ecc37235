#include "gateway/syntax/resources/select.h"

#include <algorithm>

#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"
#include "schema/logic/requirement_text.h"

namespace ferry::syntax {
namespace {

std::string checkedResource(std::string_view text) {
  const std::string name = resourceNamed(text);
  return name == kGpuResource ? "ngpus" : name;
}

bool isTextResource(const SelectStep& step) {
  return step.operation == Operation::Name && kindOf(step.text) == ResourceKind::Text;
}

}  // namespace

void SelectBuilder::add(SelectTerm term) {
  // No text within the bound on nesting keeps more operands waiting than this.
  constexpr std::size_t kMostOperands = 8 * bounds::kExpressionDepth;
  checkBound("The nesting", operands_.size(), kMostOperands, "operands");
  if (operands_.size() < arityOf(term.operation)) throw Error("An operator lacks an operand");
  if (term.operation == Operation::Number) {
    pushNumber(term.figure);
  } else if (term.operation == Operation::Name) {
    pushName(term.text);
  } else if (term.operation == Operation::Text) {
    if (!isPlainName(term.text))
      throw Error("A string holds only letters, digits, '_', '-' and '.'");
    push({.operation = Operation::Text, .text = term.text}, {.isText = true});
  } else if (term.operation == Operation::Defined) {
    push({.operation = Operation::Defined, .text = checkedResource(term.text)}, {});
  } else {
    apply(term.operation);
  }
  terms_.push_back(std::move(term));
}

void SelectBuilder::number(std::string_view text) {
  const std::optional<Figure> figure = parseFigure(text);
  if (!figure) throw Error("Expected number, string or name; a unit is KB, MB, GB, TB, PB or EB");
  add({.figure = *figure});
}

void SelectBuilder::name(std::string_view text) { add({Operation::Name, {}, std::string(text)}); }

void SelectBuilder::text(std::string_view text) { add({Operation::Text, {}, std::string(text)}); }

void SelectBuilder::defined(std::string_view text) {
  add({Operation::Defined, {}, std::string(text)});
}

void SelectBuilder::prefix(std::string_view symbol) {
  waiting_.push_back(symbol == "!" ? Operation::Not : Operation::Negate);
}

void SelectBuilder::infix(std::string_view symbol) {
  if (symbol == "=") symbol = "==";
  Operation operation = Operation::Multiply;  // The first that has two operands.
  while (symbolOf(operation).text != symbol)
    operation = static_cast<Operation>(static_cast<int>(operation) + 1);
  reduceWhileBinding(symbolOf(operation).binding);
  waiting_.push_back(operation);
}

void SelectBuilder::open() {
  groups_.push_back(waiting_.size());
  checkBound("The nesting", groups_.size(), bounds::kExpressionDepth, "levels");
}

void SelectBuilder::close() {
  reduceWhileBinding(0);
  groups_.pop_back();
}

std::vector<SelectStep> SelectBuilder::finish() {
  reduceWhileBinding(0);
  if (operands_.size() != 1) throw Error("An operator is missing");
  const Operand whole = pop();
  checkComplete(whole);
  if (whole.alwaysTrue) steps_.clear();
  checkSelectBounds(steps_);
  return std::move(steps_);
}

void SelectBuilder::pushNumber(const Figure& figure) {
  if (figure.unit) {
    push({.thousandths = sizeThousandthsOf(figure.number, *figure.unit), .isSize = true},
         {.sizePower = 1});
  } else {
    push({.thousandths = thousandthsOf(figure.number)}, {.bare = {{steps_.size(), figure.number}}});
  }
}

void SelectBuilder::pushName(std::string_view text) {
  // Only `sbatch --constraint` gives a name such as `a100-80gb`, which the grammar takes apart.
  const bool isFeature = isPlainName(text) && !isResourceName(text);
  const SelectStep step{.operation = Operation::Name,
                        .text = isFeature ? std::string(text) : checkedResource(text)};
  push(step, isSizeResource(step.text) ? Operand{.sizePower = 1, .sizeResource = step.text}
                                       : Operand{.isText = isTextResource(step)});
}

void SelectBuilder::push(SelectStep step, Operand operand) {
  operand.begin = steps_.size();
  operands_.push_back(std::move(operand));
  steps_.push_back(std::move(step));
}

SelectBuilder::Operand SelectBuilder::pop() {
  Operand operand = std::move(operands_.back());
  operands_.pop_back();
  return operand;
}

void SelectBuilder::reduceWhileBinding(int binding) {
  const std::size_t floor = groups_.empty() ? 0 : groups_.back();
  for (; waiting_.size() > floor && symbolOf(waiting_.back()).binding >= binding;
       waiting_.pop_back()) {
    add({waiting_.back()});
  }
}

void SelectBuilder::apply(Operation operation) {
  Operand right = pop();
  if (operation == Operation::Negate) {
    checkNumeric(right);
    right.alwaysTrue = false;
    operands_.push_back(std::move(right));
    steps_.push_back({operation});
  } else if (operation == Operation::Not) {
    checkComplete(right);
    operands_.push_back({.begin = right.begin});
    steps_.push_back({operation});
  } else if (Operand left = pop(); operation >= Operation::And) {
    connect(operation, left, right);
  } else if (operation >= Operation::Equal && (left.isText || right.isText)) {
    compareTexts(operation, left, right);
  } else {
    calculate(operation, std::move(left), std::move(right));
  }
}

void SelectBuilder::compareTexts(Operation operation, const Operand& left, const Operand& right) {
  constexpr const char* kMismatch = "A string is compared with a resource, as in hname == 'n1'";
  if (steps_.size() != left.begin + 2) throw Error(kMismatch);
  SelectStep& resource = steps_[left.begin];
  SelectStep& value = steps_[right.begin];
  if (resource.operation == Operation::Text || isTextResource(value)) std::swap(resource, value);
  if (value.operation == Operation::Name && !isTextResource(value)) {
    value.operation = Operation::Text;
  }
  const bool holdsText = isTextResource(resource) || kindOf(resource.text) == ResourceKind::OfSite;
  if (resource.operation != Operation::Name || value.operation != Operation::Text || !holdsText) {
    throw Error(kMismatch);
  }
  const bool knowsKeywords = resource.text == "type" || resource.text == "model";
  if (knowsKeywords && lowerCase(value.text) == "any") {
    pushConstant(left.begin, operation == Operation::Equal);
    return;
  }
  if (knowsKeywords && lowerCase(value.text) == "local") {
    if (resource.text == "model") throw Unsupported("model == local");
    value.text = dialect_.localType;
  }
  operands_.push_back({.begin = left.begin});
  steps_.push_back({operation});
}

void SelectBuilder::connect(Operation operation, const Operand& left, const Operand& right) {
  checkComplete(left);
  checkComplete(right);
  if (operation == Operation::And ? left.alwaysTrue && right.alwaysTrue
                                  : left.alwaysTrue || right.alwaysTrue) {
    pushConstant(left.begin, true);
    return;
  }
  if (left.alwaysTrue) {
    steps_.erase(std::next(steps_.begin(), static_cast<std::ptrdiff_t>(left.begin)));
  } else if (right.alwaysTrue) {
    steps_.pop_back();
  } else {
    steps_.push_back({operation});
  }
  operands_.push_back({.begin = left.begin});
}

void SelectBuilder::calculate(Operation operation, Operand left, Operand right) {
  checkNumeric(left);
  checkNumeric(right);
  if (operation == Operation::Multiply) {
    left.sizePower += right.sizePower;
    if (left.bare.empty()) left.bare = std::move(right.bare);
  } else if (operation == Operation::Divide) {
    left.sizePower -= right.sizePower;
  } else {
    matchUnits(left, right);
    matchUnits(right, left);
    if (right.bare.empty()) left.bare.clear();
    if (!left.bare.empty()) left.bare.insert(left.bare.end(), right.bare.begin(), right.bare.end());
  }
  if (left.sizeResource.empty()) left.sizeResource = std::move(right.sizeResource);
  left.alwaysTrue = false;
  if (operation >= Operation::Less) {
    checkComplete(left);
    left = {.begin = left.begin};
  }
  operands_.push_back(std::move(left));
  steps_.push_back({operation});
}

// A number with no unit that is added to a size, or compared with one, is in the cluster's unit.
void SelectBuilder::matchUnits(Operand& plain, const Operand& size) {
  if (plain.sizePower != 0 || size.sizePower != 1) return;
  const double unit = bareUnitOf(size.sizeResource, dialect_);
  if (plain.bare.empty() && unit != bounds::kMiB) {
    throw Error("A size meets a figure that has no unit; multiply that by one, such as 1GB");
  }
  for (const BareNumber& bare : plain.bare) {
    steps_[bare.step] = {.thousandths = sizeThousandthsOf(bare.number, unit), .isSize = true};
  }
  plain.bare.clear();
  plain.sizePower = 1;
}

void SelectBuilder::pushConstant(std::size_t begin, bool value) {
  steps_.resize(begin);
  push({.thousandths = value ? kThousand : 0}, {.alwaysTrue = value});
}

void SelectBuilder::checkNumeric(const Operand& operand) {
  if (operand.isText) throw Error("Strings, hname, type and model go only with == and !=");
}

void SelectBuilder::checkComplete(const Operand& operand) {
  checkNumeric(operand);
  if (operand.sizePower != 0 && operand.sizeResource.empty()) {
    throw Error("Only mem, swp, tmp and their max forms take a unit");
  }
}

void requireAlso(std::vector<SelectStep>& select, std::span<const SelectStep> more) {
  if (more.empty() || std::ranges::equal(select, more)) return;
  const bool joins = !select.empty();
  select.insert(select.end(), more.begin(), more.end());
  if (joins) select.push_back({Operation::And});
}

void checkSelectBounds(std::span<const SelectStep> select) {
  struct Part {
    int binding = 0;
    std::size_t levels = 0;
  };
  std::vector<Part> parts;
  const auto levelsOfLast = [&](int binding) {
    const Part part = parts.back();
    parts.pop_back();
    return part.levels + (part.binding < binding ? 1 : 0);
  };
  std::size_t bytes = 0;
  for (const SelectStep& step : select) {
    Part part{symbolOf(step.operation).binding};
    const bool associates = step.operation >= Operation::And;
    if (arityOf(step.operation) > 0)
      part.levels = levelsOfLast(part.binding + (associates ? 0 : 1));
    if (arityOf(step.operation) > 1)
      part.levels = std::max(part.levels, levelsOfLast(part.binding));
    parts.push_back(part);
    bytes += std::max<std::size_t>(step.text.size(), 1);
    checkBound("The resource requirement", bytes, bounds::kExpressionBytes);
    checkBound("The resource requirement's nesting", part.levels, bounds::kExpressionDepth,
               "levels");
  }
}

}  // namespace ferry::syntax
