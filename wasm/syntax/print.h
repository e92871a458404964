#pragma once

#include <string>
#include <vector>

#include "syntax/tree.h"

namespace pyfence::syntax {

// A node's range in the printed text, as `ast` would report it.
struct PrintedRange {
  Span printed;
  const Node* node;
};

// Python text that parses back to the same tree, made from the tree alone. Lines end in "\n". `root` is a Module or an
// Expression. `printedRanges` receives every node that has a position in `ast`, children first.
std::string print(const Node& root, std::vector<PrintedRange>* printedRanges = nullptr);

}  // namespace pyfence::syntax
