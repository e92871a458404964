"""Prints, as JSON, the modules that each Python file named in the arguments imports, in any scope."""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path


def list_imports(path: str) -> Iterator[dict[str, object]]:
    for node in ast.walk(ast.parse(Path(path).read_bytes(), path)):
        if isinstance(node, ast.Import):
            yield from ({"level": 0, "module": alias.name, "name": ""} for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ({"level": node.level, "module": node.module or "", "name": alias.name} for alias in node.names)


print(json.dumps({path: list(list_imports(path)) for path in sys.argv[1:]}))
