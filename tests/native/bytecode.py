"""Disassembles and reassembles code of the standard library, and prints the number of code objects compared."""

import bisect
import dis
import importlib
import inspect
from types import CodeType

MODULE_NAMES = "asyncio.base_events asyncio.tasks contextlib _pydecimal dataclasses re._parser traceback"
ASYNC_SOURCE = "async def f(x):\n async for a in x:\n" + "  if a: a += [b async for b in a]\n" * 40


def normalize_instructions(code):
    """Return each instruction except NOP, with offsets converted to instruction indices."""
    all_instructions = list(dis.get_instructions(code))
    instructions = [
        instruction for instruction in all_instructions if instruction.opname not in ("NOP", "EXTENDED_ARG")
    ]
    offsets = [instruction.offset for instruction in instructions]
    handlers = {
        index: (bisect.bisect_left(offsets, entry.target), entry.depth, entry.lasti)
        for entry in dis.Bytecode(code).exception_entries
        for index in range(bisect.bisect_left(offsets, entry.start), bisect.bisect_left(offsets, entry.end))
    }
    return [
        (
            instruction.opname,
            instruction.arg
            if instruction.jump_target is None
            else bisect.bisect_left(offsets, instruction.jump_target),
            [number or 0 for number in instruction.positions],
            handlers.get(index),
        )
        for index, instruction in enumerate(instructions)
    ]


sources = [ASYNC_SOURCE, *(inspect.getsource(importlib.import_module(name)) for name in MODULE_NAMES.split())]
code_objects = [compile(source, "source", "exec") for source in sources]
for code in code_objects:
    code_objects += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    bytecode, exception_table, line_table = reassemble(code)  # noqa: F821
    reassembled = code.replace(co_code=bytecode, co_exceptiontable=exception_table, co_linetable=line_table)
    assert normalize_instructions(reassembled) == normalize_instructions(code), code
print(len(code_objects))
