/** Rule texts for the default profile. Each ends in a newline, so more rules can be appended. */
export const presets = Object.freeze({
  /** Arithmetic and comparison, with no calls. */
  calculator: `eval-namespace=closed
eval-syntax=arith, compare
eval-max-iterations=100_000
eval-timeout=2s
`,

  /** Aggregates over supplied rows. */
  analysis: `eval-namespace=closed
eval-syntax=arith, compare, comprehension, conditional, subscript
eval-call=len, sum, min, max, abs, round, sorted, any, all, set, list, dict
eval-max-iterations=1_000_000
eval-max-alloc=50MB
eval-timeout=5s
`,

  /** Read-only analysis of a data frame. */
  frame: `eval-namespace=closed
eval-syntax=arith, compare, subscript, conditional
eval-call=len, round, min, max, sum, list
eval-attribute=groupby, agg, mean, median, sum, count, nunique
eval-attribute=min, max, std, describe, head, tail, sort_values
eval-attribute=value_counts, dropna, fillna, columns, shape, loc, iloc
eval-attribute=DENY:to_*, read_*, apply, pipe, eval, query
eval-max-alloc=200MB
eval-timeout=10s
`,

  /** A condition on one row. */
  filter: `eval-namespace=closed
eval-syntax=compare, subscript
eval-max-nodes=200
eval-timeout=1s
`,

  /** Pricing and scoring formulas. */
  rules: `eval-namespace=closed
eval-syntax=arith, compare, conditional
eval-call=min, max, round, abs
eval-max-nodes=500
eval-timeout=1s
`,

  /** Text from f-strings. */
  template: `eval-namespace=closed
eval-syntax=fstring, arith, compare, conditional
eval-call=round, len, str, int, float
eval-attribute=upper, lower, title, strip, replace, split, join
eval-timeout=1s
`,

  /** A short program with loops and functions, and no imports or classes. */
  agent: `eval-namespace=closed
eval-syntax=arith, compare, conditional, loop, comprehension
eval-syntax=assign, func, subscript, fstring, exception
eval-call=len, sum, min, max, abs, round, sorted, enumerate, zip, range
eval-call=any, all, list, dict, set, tuple, str, int, float, bool
eval-attribute=str-methods, list-methods, dict-methods
eval-max-iterations=500_000
eval-max-call-depth=15
eval-max-nodes=2_000
eval-max-alloc=20MB
eval-timeout=10s
`,

  /** No guard. The frame, the timeout and the memory limit still apply. */
  unguarded: `python-api=ALLOW:dynamic-code
`,

  /** General-purpose Python: all syntax, classes, the ordinary builtins and the pure standard library. */
  python: `eval-namespace=closed
eval-objects=own

eval-syntax=arith, compare, conditional, loop, comprehension, assign, func, async
eval-syntax=class, exception, context, import, subscript, fstring, tstring, yield
eval-syntax=Global, Nonlocal, Delete, Assert, TypeAlias, TypeVar, ParamSpec, TypeVarTuple
eval-syntax=Match, MatchValue, MatchSingleton, MatchSequence, MatchMapping
eval-syntax=MatchClass, MatchStar, MatchAs, MatchOr

eval-call=abs, aiter, all, anext, any, ascii, bin, bool, bytearray, bytes, callable, chr
eval-call=classmethod, complex, delattr, dict, dir, display, divmod, enumerate, eval, exec
eval-call=exit, filter, float, format, frozenset, getattr, globals, hasattr, hash, hex, id
eval-call=input, int, isinstance, issubclass, iter, len, list, locals
eval-call=map, max, memoryview, min, next, object, oct, open
eval-call=ord, pow, print, property, quit, range, repr, reversed, round, set, setattr, slice
eval-call=sorted, staticmethod, str, sum, super, tuple, type, vars, zip, Ellipsis, NotImplemented
eval-call=BaseException, BaseExceptionGroup, GeneratorExit, KeyboardInterrupt, SystemExit

eval-attribute=public, _asdict, _replace, _fields, _field_defaults, _make

eval-magic=__name__, __qualname__, __doc__, __module__, __class__, __all__, __debug__
eval-magic=__author__, __version__, __members__, __cause__, __context__, __notes__
eval-magic=__init__, __new__, __init_subclass__, __post_init__, __repr__, __str__
eval-magic=__len__, __iter__, __next__, __reversed__, __contains__, __getitem__
eval-magic=__hash__, __bool__, __eq__, __ne__, __lt__, __le__, __gt__, __ge__
eval-magic=__add__, __sub__, __mul__, __truediv__, __floordiv__, __mod__, __neg__, __abs__
eval-magic=__radd__, __rsub__, __rmul__, __pow__, __and__, __or__, __xor__, __iadd__, __index__
eval-magic=__int__, __float__, __round__, __format__, __call__, __get__, __setitem__, __delitem__
eval-magic=__enter__, __exit__, __aenter__, __aexit__, __aiter__, __anext__, __await__
eval-magic=__mro__, __bases__, __slots__, __match_args__, __annotations__, __wrapped__
eval-magic=__args__, __origin__, __value__, __type_params__, __traceback__, __suppress_context__

eval-import=abc, array, asyncio, base64, binascii, bisect, calendar, cmath, collections
eval-import=collections.abc, colorsys, contextlib, copy, csv, dataclasses, datetime, decimal
eval-import=difflib, enum, fractions, functools, graphlib, hashlib, heapq, html, io, itertools
eval-import=json, keyword, logging, math, numbers, operator, pprint, queue, random, re, secrets
eval-import=statistics, string, string.templatelib, struct, sys, textwrap, time, typing
eval-import=unicodedata

eval-timeout=30s
eval-max-iterations=200_000_000
eval-max-call-depth=1_000
eval-max-depth=100
eval-max-nodes=200_000
eval-max-alloc=128MB
`,
});
