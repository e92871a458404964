"""A matplotlib backend whose `show` displays the figures in the page."""

import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType

from pyfence._platform.display import show


class BackendImporter:
    """A finder and loader that creates the backend module only when matplotlib imports it."""

    MODULE_NAME = "_figures"

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == self.MODULE_NAME else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        canvas = importlib.import_module("matplotlib.backends.backend_agg").FigureCanvasAgg
        vars(module).update(FigureCanvas=canvas, show=show)
