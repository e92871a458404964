"""The operations `install`, which unpacks wheels that the page has downloaded and verified, and `importModules`."""

import importlib
import io
import sys
import sysconfig
import zipfile
from contextlib import suppress

import _pyfence

from pyfence._checks.formatting import create_error, get_message
from pyfence._protocol import ImportRequest, ImportResult, InstallRequest, InstallResult, Reply, Wheel, create_reply

_INSTALL_DIRECTORIES = {"site": sysconfig.get_path("purelib"), "dynlib": "/usr/lib"}
# Submodules that nearly every use of a package needs, but that importing the package does not load. sympy imports its
# own at the first arithmetic and the first `simplify`, which every new worker would otherwise repeat.
_COMMON_SUBMODULES = {
    "matplotlib": ["pyplot"],
    "sympy": ["assumptions.wrapper", "sets.setexpr", "tensor.tensor", "physics.units"],
}

has_installed_packages = False
# The dotted names of the installed modules that no `importModules` request has named.
_module_names: set[str] = set()


def _list_modules(paths: list[list[str]]) -> list[str]:
    """Omit `__main__`, which is a program."""
    modules = [[*path[:-1], path[-1].partition(".")[0]] for path in paths if path[-1].endswith((".py", ".so"))]
    return [".".join(parts).removesuffix(".__init__") for parts in modules if "__main__" not in parts]


def _import_in_advance(name: str) -> None:
    """The time then does not count against a run's timeout. The code's own import raises any error again."""
    with suppress(Exception, SystemExit):
        importlib.import_module(name)


def _unpack_wheel(wheel: Wheel) -> list[str]:
    """Return the names of the top-level packages and modules in `wheel`."""
    with zipfile.ZipFile(io.BytesIO(wheel["content"])) as archive:
        for member in archive.infolist():
            # A wheel may keep its code in name.data/purelib or platlib, and other files in name.data/data.
            top_directory, _, remainder = member.filename.partition("/")
            scheme, _, inner_path = remainder.partition("/") if top_directory.endswith(".data") else ("", "", "")
            if scheme in ("purelib", "platlib", "data"):
                member.filename = inner_path
            if member.filename:
                archive.extract(
                    member, sys.prefix if scheme == "data" else _INSTALL_DIRECTORIES[wheel["installDirectory"]]
                )
        paths = [member.filename.split("/") for member in archive.infolist()]
    if wheel["installDirectory"] == "site":
        _module_names.update(_list_modules(paths))
    packages = [path[0] for path in paths if path[1:] == ["__init__.py"]]
    return packages + [path[0].removesuffix(".py") for path in paths if len(path) == 1 and path[0].endswith(".py")]


def install_wheels(request: InstallRequest) -> Reply[InstallResult]:
    global has_installed_packages
    direct_packages = []
    for wheel in request["wheels"]:
        try:
            packages = _unpack_wheel(wheel)
        except Exception as error:
            return create_reply({"failedWheel": wheel["name"]}, create_error(error, get_message(error)))
        has_installed_packages = True
        direct_packages += packages if wheel["isDirectDependency"] else []
    importlib.invalidate_caches()
    # First, as a package may seed or use numpy's global generator.
    if "numpy.random" in _module_names:
        _pyfence.track_numpy_generator()
    for name in direct_packages:
        _import_in_advance(name)
        for submodule in _COMMON_SUBMODULES.get(name, []):
            _import_in_advance(f"{name}.{submodule}")
    return create_reply({"failedWheel": None})


def import_modules(request: ImportRequest) -> Reply[ImportResult]:
    for name in request["names"]:
        _module_names.discard(name)
        _import_in_advance(name)
    return create_reply({"unloadedNames": [name for name in _module_names if name not in sys.modules]})
