#include "runtime/compiler/linker.h"

#include <opcode.h>

#include <algorithm>

#include "runtime/bytecode/peephole.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/class_patterns.h"
#include "runtime/gates/helpers.h"
#include "runtime/gates/intrinsics.h"
#include "runtime/session/learning.h"
#include "runtime/session/session.h"
#include "runtime/session/taint.h"

namespace pyfence::runtime {
namespace {

// Replaces `LOAD_ATTR marker; LOAD_CONST keywords; MATCH_CLASS count` by a gate that gets (subject, class).
void gateClassPattern(std::span<Instruction> pattern, PyObject* constants) {
  if (pattern.size() < 3 || pattern[1].opcode != LOAD_CONST || pattern[2].opcode != MATCH_CLASS) {
    throwPythonError(PyExc_SystemError, "unexpected class pattern");
  }
  const auto index = static_cast<int>(PyList_GET_SIZE(constants));
  checkStatus(PyList_Append(constants,
                            createClassMatcher(pattern[2].argument, PyList_GET_ITEM(constants, pattern[1].argument))));
  pattern[0].setOperation(BUILD_TUPLE, 2);
  pattern[1].setOperation(LOAD_CONST, index);
  pattern[2].setOperation(kGateOpcode);
}

// CPython interns identifier-like constants. A denied name is copied, so that reflection.cpp cannot mistake it for a
// library's own literal.
void uninternDeniedNames(PyObject* constants) {
  for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(constants); ++index) {
    PyObject*& constant = PySequence_Fast_ITEMS(constants)[index];
    if (PyTuple_CheckExact(constant)) uninternDeniedNames(constant);
    if (!PyUnicode_CheckExact(constant) || !PyUnicode_IS_ASCII(constant)) continue;
    if (getSession().getProfile().checkAttribute(getUtf8(constant)) == policy::Verdict::Denied) {
      Ref::steal(std::exchange(constant, createString(getUtf8(constant)).release()));
    }
  }
}

}  // namespace

Ref Linker::link(PyObject* codeObject, bool localsAreGlobals) const {
  auto* code = reinterpret_cast<PyCodeObject*>(codeObject);
  const Ref constants = stealOrThrow(PyList_New(0));
  for (PyObject* constant : getItems(code->co_consts)) checkStatus(PyList_Append(constants, linkConstant(constant)));

  Instructions instructions = disassemble(code);
  insertIntrinsics(instructions, getItems(code->co_consts));
  verifyNames(instructions, getItems(code->co_names), constants);
  if (localsAreGlobals) loadNamesAsGlobals(instructions);
  joinStoresWithLoads(instructions);
  for (Instruction& instruction : instructions) {
    if (instruction.position && instruction.opcode != NOP) {
      instruction.position = sourceMap.mapPosition(*instruction.position);
    }
  }
  const int firstLine = sourceMap.mapPosition({code->co_firstlineno, code->co_firstlineno}).line;
  const AssembledCode assembled = assemble(instructions, firstLine);

  const Ref changes = stealOrThrow(PyDict_New());
  setItem(changes, "co_code", createBytes(assembled.code));
  setItem(changes, "co_exceptiontable", createBytes(assembled.exceptionTable));
  setItem(changes, "co_consts", stealOrThrow(PyList_AsTuple(constants)));
  setItem(changes, "co_flags", stealOrThrow(PyLong_FromLong(code->co_flags | kGuestCodeFlag)));
  setItem(changes, "co_filename", filename);
  setItem(changes, "co_firstlineno", stealOrThrow(PyLong_FromLong(firstLine)));
  setItem(changes, "co_linetable", createBytes(assembled.lineTable));
  Ref linked = stealOrThrow(PyObject_VectorcallDict(getAttribute(codeObject, "replace"), nullptr, 0, changes));
  if (!getSession().getProfile().attributeRules.deny.getWrittenValues().empty()) {
    uninternDeniedNames(reinterpret_cast<PyCodeObject*>(linked.get())->co_consts);
  }
  return linked;
}

Ref Linker::linkConstant(PyObject* constant) const {
  if (PyCode_Check(constant)) return link(constant);
  const auto placeholder = parsePlaceholder(constant);
  return placeholder ? createHelperObject(placeholder->helper, placeholder->attribute) : borrow(constant);
}

std::optional<Linker::Placeholder> Linker::parsePlaceholder(PyObject* constant) const {
  if (!PyUnicode_Check(constant) || PyUnicode_Tailmatch(constant, secret, 0, PY_SSIZE_T_MAX, -1) != 1) return {};
  const std::string_view text = getUtf8(constant).substr(getUtf8(secret).size());
  const auto found =
      std::ranges::find_if(guard::kHelperNames, [&](std::string_view name) { return text.starts_with(name); });
  if (found == guard::kHelperNames.end()) return {};
  return Placeholder{static_cast<guard::Helper>(found - guard::kHelperNames.begin()), text.substr(found->size())};
}

void Linker::verifyAttribute(std::string_view name, bool isWrite) const {
  const policy::Verdict verdict = getSession().getProfile().checkAttribute(name);
  if (!isWrite && verdict == policy::Verdict::Allowed) return recordAttributeUse(name);
  // A gate caches its verdict, which must not outlive the session.
  if (gatedNames.contains(std::string(name))) return markTainted();
  refuseFinding(isWrite ? guard::Cause::Write : guard::Cause::Attribute, policy::Verdict::Forbidden, name);
}

void Linker::verifyNames(Instructions& instructions, Args names, PyObject* constants) const {
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    const auto getName = [&](int flagBits) { return getUtf8(names[instructions[index].argument >> flagBits]); };
    switch (instructions[index].opcode) {
      case LOAD_NAME:
      case LOAD_FROM_DICT_OR_GLOBALS: recordGlobalUse(names[instructions[index].argument]); break;
      case LOAD_GLOBAL: recordGlobalUse(names[instructions[index].argument >> 1]); break;
      case LOAD_SUPER_ATTR: verifyAttribute(getName(2), false); break;
      case STORE_ATTR:
      case DELETE_ATTR: verifyAttribute(getName(0), true); break;
      case LOAD_ATTR:
        if (getName(1) == guard::kClassPatternMarker) {
          gateClassPattern(std::span(instructions).subspan(index), constants);
        } else {
          verifyAttribute(getName(1), false);
        }
        break;
      default: break;
    }
  }
}

// Replaces the operator that follows a placeholder with its intrinsic.
void Linker::insertIntrinsics(Instructions& instructions, Args constants) const {
  for (std::size_t index = 0; index + 1 < instructions.size(); ++index) {
    if (instructions[index].opcode != LOAD_CONST) continue;
    const auto placeholder = parsePlaceholder(constants[instructions[index].argument]);
    if (!placeholder) continue;
    const auto replaceOperator = [&](int expectedOpcode, int intrinsicOpcode) {
      Instruction& next = instructions[index + 1];
      if (next.opcode != expectedOpcode || next.incomingCount > 0) {
        throwPythonError(PyExc_SystemError, "unexpected use of a helper");
      }
      next.setOperation(intrinsicOpcode);
    };
    if (guard::isGate(placeholder->helper)) {
      replaceOperator(BINARY_OP, kGateOpcode);
    } else if (placeholder->helper == guard::Helper::Tick || placeholder->helper == guard::Helper::Enter) {
      replaceOperator(UNARY_NEGATIVE, placeholder->helper == guard::Helper::Tick ? kTickOpcode : kEnterOpcode);
      shortenProbe(instructions, index);
    }
  }
}

}  // namespace pyfence::runtime
