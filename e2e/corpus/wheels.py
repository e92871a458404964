"""Writes wheels and a lock file to the directory argv[1]: real sympy and mpmath, and one with a compiled extension."""

import hashlib
import importlib.metadata
import json
import sys
import zipfile
from pathlib import Path

output_directory = Path(sys.argv[1])
packages = {}


def add_package(name, file_name, files, depends=(), install_dir="site"):
    with zipfile.ZipFile(output_directory / file_name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    digest = hashlib.sha256((output_directory / file_name).read_bytes()).hexdigest()
    entry = {"file_name": file_name, "sha256": digest, "depends": depends, "install_dir": install_dir}
    packages[name] = {"name": name, "imports": [name.replace("-", "_")], **entry}


for name, depends in ("mpmath", []), ("sympy", ["mpmath"]):
    distribution = importlib.metadata.distribution(name)
    site = distribution.locate_file("")
    paths = [path for path in (site / name).rglob("*.py") if "tests" not in path.relative_to(site).parts]
    add_package(
        name,
        f"{name}-{distribution.version}-py3-none-any.whl",
        {str(path.relative_to(site)): path.read_bytes() for path in paths},
        depends,
    )

add_package(
    "libtriple",
    "libtriple-1.0.zip",
    {"libtriple.so": (output_directory / "libtriple.so").read_bytes()},
    install_dir="dynlib",
)
extension = {
    "fast_math/__init__.py": "from ._native import allocate, call_back, triple",
    "fast_math/_native.cpython-314-wasm32-emscripten.so": (output_directory / "native.so").read_bytes(),
}
add_package("fast-math", "fast_math-1.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl", extension, ["libtriple"])
add_package(
    "tiny", "tiny-1.0-py3-none-any.whl", {"tiny/__init__.py": "", "tiny-1.0.data/purelib/tiny/data.txt": "data"}
)
probing = {
    "probing/__init__.py": "import ctypes",
    "probing/late.py": "import ctypes, sys\ntry: import pyodide_js\nexcept ImportError: ok = 'pyodide' in sys.modules",
    "probing-1.0.data/data/share/probing.txt": "shared",
    "single.py": "",
}
add_package("probing", "probing-1.0-py3-none-any.whl", probing)

aliasing = {
    "aliasing/__init__.py": "import math, os, sys\nfrom . import inner\nsys.modules['aliasing.system'] = system = os",
    "aliasing/inner.py": "import os\nvalue = 1",
}
add_package("aliasing", "aliasing-1.0-py3-none-any.whl", aliasing)
reading = {
    "reading/__init__.py": "import pathlib\ndef read(name): return (pathlib.Path(__file__).parent / name).read_text()",
    "reading/data.txt": "data",
}
add_package("reading", "reading-1.0-py3-none-any.whl", reading)
for name in "first", "second":
    (output_directory / name).mkdir(exist_ok=True)
    add_package(f"same-{name}", f"{name}/same-1.0-py3-none-any.whl", {f"{name}.py": f"name = '{name}'"})
    portion = {"ns/__init__.py": f"# From the {name} wheel.", f"ns/{name}.py": f"name = '{name}'"}
    add_package(f"ns-{name}", f"ns_{name}-1.0-py3-none-any.whl", portion)

# Only the extensions' runtime path, which starts with $ORIGIN, leads to libcounter.so.
layered = {
    "layered/__init__.py": "import time\nfrom . import _base as base, _derived as derived\n"
    "base.increment()\nimported_at = str(time.time_ns())",
    "layered/late.py": "from ._late import increment",
    "layered.libs/libcounter.so": (output_directory / "libcounter.so").read_bytes(),
}
for name in "_base", "_derived", "_late":
    layered[f"layered/{name}.cpython-314-wasm32-emscripten.so"] = (output_directory / f"{name}.so").read_bytes()
add_package("layered", "layered-1.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl", layered, ["libtriple"])
stateful = {
    "stateful/__init__.py": "import random, time\ngenerator, seeded = random.Random(), random.Random(1)\n"
    "generator.gauss()\nimported_at, clock, notes = str(time.time_ns()), time.monotonic(), []",
    "stateful/slow.py": "import time\ntime.sleep(3)\nimported_at = str(time.time_ns())",
    "stateful/noting.py": "import stateful\nstateful.notes.append('imported')",
    "stateful/crashing.py": "import os\nos.abort()",
    "stateful/data.txt": "data",
}
add_package("stateful", "stateful-1.0-py3-none-any.whl", stateful)
# The part of numpy.random's interface by which the runtime tracks the global generator.
numpy_random = """
import array, os, random
class MT19937:
    def __init__(self):
        self.seed_seq = os.urandom(16)
        self.generator = random.Random(self.seed_seq)
    @property
    def state(self):
        *key, position = self.generator.getstate()[1]
        return {"state": {"key": array.array("I", key), "pos": position}}
def get_bit_generator(): return bit_generator
def set_bit_generator(value): globals()["bit_generator"] = value
def rand(): return bit_generator.generator.random()
def seed(value):
    bit_generator.generator.seed(value)
    bit_generator.seed_seq = None
set_bit_generator(MT19937())
"""
add_package("mock-numpy", "mock_numpy-1.0-py3-none-any.whl", {"numpy/__init__.py": "", "numpy/random.py": numpy_random})
add_package("tokens", "tokens-1.0-py3-none-any.whl", {"tokens.py": "import os\ntoken = os.urandom(16).hex()"})

packages["missing"] = {
    **packages["tiny"],
    "file_name": "missing-1.0-py3-none-any.whl",
    "imports": [],
    "sha256": "1" * 64,
}
packages["corrupt"] = {
    **packages["tiny"],
    "file_name": "corrupt-1.0-py3-none-any.whl",
    "imports": [],
    "sha256": "2" * 64,
}
(output_directory / "corrupt-1.0-py3-none-any.whl").write_text("not a zip file")
(output_directory / "pyodide-lock.json").write_text(
    json.dumps({"info": {"abi_version": "2026_0"}, "packages": packages})
)
