// Writes a tree as Python. Each operand position passes the lowest precedence that it accepts without
// parentheses, so the text has no redundant nesting.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/print.h"
#include "syntax/token.h"

namespace pyfence::syntax {

class Printer {
 public:
  explicit Printer(std::vector<PrintedRange>* printedRanges) : printedRanges_(printedRanges) {}
  std::string run(const Node& root) &&;

 private:
  using Nodes = std::span<Node* const>;

  // Writes nothing the first time it is called, and its text from then on.
  class Separator {
   public:
    explicit Separator(std::string& out, std::string_view text = ", ") : out_(out), text_(text) {}
    void operator()() {
      if (used_) out_ += text_;
      used_ = true;
    }

   private:
    std::string& out_;
    std::string_view text_;
    bool used_ = false;
  };

  // print_statement.cpp
  void printStatement(const Node& node);
  void printSimpleStatement(const Node& node);
  void printAssignment(const Node& node);
  void printImportStatement(const Node& node);
  void startLine();
  void printBlock(Nodes body);
  void printOptionalBlock(std::string_view keyword, Nodes body);
  void printIfStatement(const Node& node, std::string_view keyword);
  void printWithStatement(const Node& node);
  void printTryStatement(const Node& node);
  void printMatchStatement(const Node& node);
  void printDefinition(const Node& node);
  void printTypeParameters(const Node& owner);

  // print_expression.cpp
  void printExpression(const Node& node, Precedence minPrecedence);
  void printOptional(std::string_view prefix, const Node* node, Precedence minPrecedence = Precedence::Test);
  void printBareExpression(const Node& node);
  void printOperation(const Node& node);
  void printElements(Nodes items, Precedence minPrecedence);
  void printTuple(const Node& node, bool isParenthesized, Precedence minElementPrecedence);
  void printDict(const Node& node);
  void printComprehension(const Node& node, char opening, char closing);
  void printSubscript(const Node& node);
  void printCall(const Node& node);
  void printArguments(Nodes positional, Nodes keywords);
  void printParameters(const Node& node);
  void printParameter(const Node& node, const Node* defaultValue);

  // print_string.cpp
  void printFormatString(const Node& node);
  void printFormatPart(const Node& part, bool inSpec);
  void printFormatText(std::string_view literal, bool inSpec);
  void printField(const Node& node);

  // print_pattern.cpp
  void printPattern(const Node& node, Precedence minPrecedence = Precedence::Test);
  void printBarePattern(const Node& node);
  void printMappingPattern(const Node& node);
  void printClassPattern(const Node& node);

  [[nodiscard]] std::uint32_t getOffset() const { return static_cast<std::uint32_t>(out_.size()); }
  void write(std::string_view text) { out_ += text; }
  void write(char character) { out_ += character; }
  void printOptionalName(std::string_view prefix, const Node* name) {
    if (name) (out_ += prefix) += name->text;
  }
  // Records the range from `begin` to the end of the output.
  void recordRange(const Node& node, std::uint32_t begin) {
    if (printedRanges_) printedRanges_->push_back({{begin, getOffset()}, &node});
  }

  std::string out_;
  std::vector<PrintedRange>* printedRanges_;
  std::size_t indent_ = 0;
};

}  // namespace pyfence::syntax
