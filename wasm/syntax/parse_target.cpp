// Targets of assignment and `del`.
#include "syntax/parser.h"

namespace pyfence::syntax {

// star_targets, before 'in'
Node* Parser::parseTargets() { return convertToTarget(parseTupleOr(&Parser::parseTarget), Context::Store); }

Node* Parser::parseTarget() { return isAt(TokenKind::Star) ? parseStarred(&Parser::parseBitwiseOr) : parseBitwiseOr(); }

// Turns an expression into a target. Only brackets nest here, so the lexer bounds the recursion.
Node* Parser::convertToTarget(Node* target, Context context) {
  target->context = context;
  switch (target->kind) {
    case Kind::Name:
    case Kind::Attribute:
    case Kind::Subscript: return target;
    case Kind::List:
    case Kind::Tuple:
      for (Node* element : target->getItems(Field::elts)) convertToTarget(element, context);
      return target;
    case Kind::Starred:
      if (context == Context::Del) break;
      convertToTarget((*target)[Field::value], context);
      return target;
    default: break;
  }
  if (context == Context::Del) return failOnExpression(*target, "cannot delete {}");
  return failOnExpression(
      *target, isAt(TokenKind::Assign) ? "cannot assign to {}; to compare, write '=='" : "cannot assign to {}");
}

}  // namespace pyfence::syntax
