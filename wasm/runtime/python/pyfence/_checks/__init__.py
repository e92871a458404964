"""Runs tests against a namespace.

scripts/build/python-sources.ts joins `report` and its imports into the one module that `snippet` sends to an external
kernel. Each module here must therefore run on Python 3.9, import only the standard library and, by
`from pyfence._checks.module import name`, its siblings, and define top-level names that no sibling defines.
"""
