// Checks a `select` expression, and turns it into postfix steps whose sizes are explicit.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/syntax/resources/dialect.h"
#include "schema/stated_resources.h"

namespace ferry::syntax {

// Takes one expression, either as postfix terms or as the tokens of a text that is grammatical.
// Every method throws Error for what has no meaning. The dialect must outlast the builder.
class SelectBuilder {
 public:
  explicit SelectBuilder(const Dialect& dialect) : dialect_(dialect) {}

  void add(SelectTerm term);

  void number(std::string_view text);
  void name(std::string_view text);
  void text(std::string_view text);
  void defined(std::string_view text);
  void prefix(std::string_view symbol);
  void infix(std::string_view symbol);
  void open();
  void close();

  // Empty if every host passes.
  std::vector<SelectStep> finish();
  // After finish(): the expression as it was stated, which does not depend on the dialect.
  std::vector<SelectTerm> takeTerms() { return std::move(terms_); }

 private:
  struct BareNumber {
    std::size_t step = 0;
    double number = 0;
  };

  // What is known of a finished part of the expression.
  struct Operand {
    std::size_t begin = 0;  // Its first step.
    bool isText = false;
    bool alwaysTrue = false;
    int sizePower = 0;         // Its dimension: 1 for `mem`, and 0 for `mem / maxmem`.
    std::string sizeResource;  // If it is a size: a size resource that it names.
    // The numbers to give a unit if this operand has to be a size. Empty: it cannot become one.
    std::vector<BareNumber> bare;
  };

  void pushNumber(const Figure& figure);
  void pushName(std::string_view text);
  void push(SelectStep step, Operand operand);
  Operand pop();
  void reduceWhileBinding(int binding);
  void apply(Operation operation);
  void compareTexts(Operation operation, const Operand& left, const Operand& right);
  void connect(Operation operation, const Operand& left, const Operand& right);
  void calculate(Operation operation, Operand left, Operand right);
  void matchUnits(Operand& plain, const Operand& size);
  void pushConstant(std::size_t begin, bool value);
  static void checkNumeric(const Operand& operand);
  static void checkComplete(const Operand& operand);

  const Dialect& dialect_;
  std::vector<SelectTerm> terms_;
  std::vector<SelectStep> steps_;
  std::vector<Operand> operands_;
  std::vector<Operation> waiting_;   // Operators whose right operand is not complete yet.
  std::vector<std::size_t> groups_;  // The size of waiting_ at each open parenthesis.
};

// Makes `select` hold only where `more` does too.
void requireAlso(std::vector<SelectStep>& select, std::span<const SelectStep> more);

// Throws Error if a well-formed expression, written out, is longer or nests deeper than its bounds.
void checkSelectBounds(std::span<const SelectStep> select);

}  // namespace ferry::syntax
