"""Rich output as MIME bundles, as in Jupyter.

The runtime's check of file access matches this file's name, because it calls guarded code's `_repr_*_` methods.
"""

import base64
import io
import json
import sys
from typing import Any

import _pyfence

# The page reads this text for `result.text` and for listeners, which takes one task however long it is.
_MAX_PLAIN_TEXT_LENGTH = 1_000_000
_MIME_TYPE_BY_METHOD = {
    "_repr_html_": "text/html",
    "_repr_markdown_": "text/markdown",
    "_repr_latex_": "text/latex",
    "_repr_svg_": "image/svg+xml",
    "_repr_png_": "image/png",
    "_repr_jpeg_": "image/jpeg",
}


def _is_figure(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ()))


def _create_mime_bundle(value: Any) -> dict[str, str]:
    representations: dict[str, Any] = {}
    if _is_figure(value):
        image = io.BytesIO()
        value.savefig(image, format="png", bbox_inches="tight")
        representations["image/png"] = image.getvalue()
    else:
        # Looked up on the type, which excludes a class object itself and a catch-all __getattr__.
        representations = {
            mime_type: getattr(value, name)()
            for name, mime_type in _MIME_TYPE_BY_METHOD.items()
            if hasattr(type(value), name)
        }
    bundle = {}
    for mime_type, representation in representations.items():
        data = representation[0] if isinstance(representation, tuple) and representation else representation
        if isinstance(data, bytes):
            is_binary_image = mime_type in ("image/png", "image/jpeg")
            data = (base64.b64encode(data) if is_binary_image else data).decode(errors="replace")
        if isinstance(data, str):
            bundle[mime_type] = data
    return bundle


def _write_display(value: object, representations: dict[str, str]) -> None:
    text = repr(value)
    if len(text) > _MAX_PLAIN_TEXT_LENGTH:
        text = f"{text[: _MAX_PLAIN_TEXT_LENGTH - 1]}…"
    _pyfence.write_display(f"{json.dumps({'text/plain': text, **representations})}\n".encode())
    if _is_figure(value) and (pyplot := sys.modules.get("matplotlib.pyplot")):
        pyplot.close(value)


def display(*values: object) -> None:
    """Display each value in the page, in every MIME type that it supports."""
    for value in values:
        _write_display(value, _create_mime_bundle(value))


def show(*_args: object, **_keywords: object) -> None:
    """pyplot.show: displays every open figure, and closes it."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        display(*map(pyplot.figure, pyplot.get_fignums()))


def display_result(value: object) -> None:
    try:
        representations = _create_mime_bundle(value)
    except Exception as error:
        # The run still returns the value.
        representations = {}
        print(f"the value could not be displayed: {error!r}", file=sys.stderr)
    if representations:
        _write_display(value, representations)
    show()
