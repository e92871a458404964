"""Compares our parser and printer with the `ast` module of the Python that runs this file."""

import ast
import io
import random
import re
import sys
import textwrap
import tokenize
import unicodedata
import warnings
from collections import Counter
from functools import lru_cache
from itertools import groupby

warnings.simplefilter("ignore")

OPERATORS = {
    getattr(ast, name): text.replace("_", " ")
    for name, text in (
        pair.split(":")
        for pair in """And:and Or:or Add:+ Sub:- Mult:* MatMult:@ Div:/ Mod:% Pow:** LShift:<< RShift:>> BitOr:|
        BitXor:^ BitAnd:& FloorDiv:// Invert:~ Not:not UAdd:+ USub:- Eq:== NotEq:!= Lt:< LtE:<= Gt:> GtE:>= Is:is
        IsNot:is_not In:in NotIn:not_in""".split()
    )
}
CONTEXTS = {ast.Store: ":Store(", ast.Del: ":Del("}
ABSENT_FIELDS = {"ctx", "type_comment", "type_ignores"}
SPELLING_FIELDS = {"kind", "str"}

# Substrings of the messages for valid sources that the parser rejects deliberately.
DELIBERATE_REJECTIONS = ("reads as the keyword", "barry_as_FLUFL")

INSERTIONS = [
    *"""( ) [ ] { } , : ; . ... = == != := -> ! * ** / // + - ~ @ | < += \\ # $ ' " ''' f' t' f"{ }" rb' {{ }} !r
    and as assert async await break class def del elif else except finally for from global if import in is lambda
    None not or pass raise return try while with yield match case type _ x print é ｘ 0 1. 1j 0x 1_ 09 'a' b'a' u'a'
    f'{x}' t'{x=}' () *a **a a=1 \\N{DASH} \\x4""".split(),
    *("\n", "\r", "\r\n", "\n ", "\n    ", "\t", "\f", " ", "\\\n"),
]
TOKEN_PATTERN = re.compile(r"""\w+|[ ]+|\*\*=?|//=?|[-+*/:=!<>]=|->|'''|\"\"\"|.""", re.DOTALL)


def format_value(value):
    return hex(value) if type(value) is int else ascii(value)


@lru_cache(maxsize=100_000)
def evaluate_literal(literal):
    return format_value(ast.literal_eval(literal))


def evaluate_literals(dump):
    parts = dump.split("\x01")
    parts[1::2] = map(evaluate_literal, parts[1::2])
    return "".join(parts)


@lru_cache
def get_layout(kind, skip_spelling):
    skipped = ABSENT_FIELDS | SPELLING_FIELDS if skip_spelling else ABSENT_FIELDS
    return kind.__name__, bool(kind._attributes), [name for name in kind._fields if name not in skipped]


def dump(node, skip_spelling):
    """The format of dump.h."""
    kind = type(node)
    if kind is str:
        return node
    if kind is list:
        return f"[{' '.join([dump(item, skip_spelling) for item in node])}]"
    if node is None:
        return "~"
    if kind is int:
        return format_value(node)
    if kind in OPERATORS:
        return OPERATORS[kind]
    if kind in (ast.FormattedValue, ast.Interpolation) and type(spec := node.format_spec) is ast.Constant:
        # CPython leaves out the JoinedStr when a specifier is all text and has more after a \N{...}. We never do.
        node.format_spec = ast.copy_location(ast.JoinedStr([spec]), spec)
        spec.col_offset += 1
    name, has_position, fields = get_layout(kind, skip_spelling)
    if kind is ast.Constant or kind is ast.MatchSingleton:
        parts = [format_value(node.value)] + [format_value(node.kind) if node.kind else "~" for _ in fields[1:]]
    else:
        parts = [
            format_value(node.str) if field == "str" else dump(getattr(node, field), skip_spelling) for field in fields
        ]
    if has_position:
        name = f"{name}@{node.lineno}.{node.col_offset}-{node.end_lineno}.{node.end_col_offset}"
    return f"{name}{CONTEXTS.get(type(getattr(node, 'ctx', None)), '(')}{' '.join(parts)})"


def find_difference(label, actual, tree, skip_spelling):
    actual, expected = evaluate_literals(actual), dump(tree, skip_spelling)
    if actual == expected:
        return None
    index = next((i for i, pair in enumerate(zip(actual, expected, strict=False)) if pair[0] != pair[1]), 0)
    excerpt = slice(max(0, index - 60), index + 60)
    return f"{label}: actual {actual[excerpt]!r}, expected {expected[excerpt]!r}"


class AstOracle:
    """`inspect(source, eval_mode)` is the function of probe.cpp."""

    def __init__(self, inspect):
        self.inspect = inspect
        self.counts = Counter()
        self.mismatches = []
        self.line_mismatches = []

    def check(self, source, mode="exec"):
        if mismatch := self.find_mismatch(source, mode):
            self.mismatches.append(f"{mismatch} in {mode} of {source[:400]!r}")

    def find_mismatch(self, source, mode):
        verdict, *sections = self.inspect(source, mode == "eval").split("\x02", 3)
        try:
            tree = ast.parse(source, mode=mode)
        except (SyntaxError, ValueError) as error:
            return self.compare_errors(error, verdict, sections, source)
        if verdict != "tree":
            self.counts["deliberately rejected"] += 1
            return (
                None
                if any(reason in sections[1] for reason in DELIBERATE_REJECTIONS)
                else f"rejected with {sections[1]!r}"
            )
        self.counts["valid"] += 1
        actual, printed, printed_dump = sections
        try:
            reparsed = ast.parse(printed, mode=mode)
        except SyntaxError as error:
            return f"printed {error.text!r}, which has {error}"
        return find_difference("tree", actual, tree, False) or find_difference(
            "printed tree", printed_dump, reparsed, True
        )

    def compare_errors(self, error, verdict, sections, source):
        if verdict == "tree":
            self.counts["left to CPython"] += 1
            return None if "unknown Unicode character name" in str(error) else f"accepted despite {error!r}"
        self.counts["invalid"] += 1
        line = getattr(error, "lineno", None)
        if line and line != int(sections[0]):
            self.line_mismatches.append(
                f"line {sections[0]} ({sections[1]}) for line {line} ({error.msg}) in {source!r}"
            )
        return None

    def check_names(self):
        """Every name character alone and in seeded runs that compose and reorder; the characters next to them."""
        characters = [chr(code) for code in range(0x80, sys.maxunicode + 1)]
        allowed = [character for character in characters if f"a{character}".isidentifier()]
        names = [f"x{character}" for character in allowed]
        decomposed = [form for character in allowed if len(form := unicodedata.normalize("NFD", character)) > 1]
        marks = [character for character in allowed if unicodedata.combining(character)]
        rng = random.Random(15)
        names += [f"x{form}" for form in decomposed]
        names += [f"x{form[0]}{rng.choice(marks)}{form[:0:-1]}{rng.choice(marks)}" for form in decomposed]
        for start in range(0, len(names), 1000):
            self.check(f"global {','.join(names[start : start + 1000])}")
        for prefix in ("", "a"):
            for _, run in groupby(characters, lambda character, prefix=prefix: (prefix + character).isidentifier()):
                first, *rest = run
                for edge in (first, *rest[-1:]):
                    self.check(prefix + edge)

    def check_mutations(self, samples, seed, count):
        rng = random.Random(seed)
        for _ in range(count):
            source = mutate(rng.choice(samples), rng)
            self.check(source, "eval" if source.count("\n") < 2 and rng.random() < 0.2 else "exec")

    def report(self):
        return {"counts": dict(self.counts), "mismatches": self.mismatches, "lineMismatches": self.line_mismatches}


def decode(data):
    """A file's text, or None for the few that are wrongly encoded on purpose."""
    try:
        return data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    except SyntaxError, UnicodeError:
        return None


def extract_short_statements(source):
    """The statements of up to 15 lines, at any depth, each as a source of its own."""
    lines = source.split("\n")
    return [
        textwrap.dedent("\n".join(lines[node.lineno - 1 : node.end_lineno])) + "\n"
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.stmt) and node.end_lineno - node.lineno < 15
    ]


def mutate(source, rng):
    """Deletes, inserts, replaces, repeats or swaps a few tokens. Words inside strings count as tokens."""
    tokens = TOKEN_PATTERN.findall(source)
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        index, other_index = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        new = rng.choice(INSERTIONS)
        match rng.randrange(6):
            case 0:
                tokens[index] = ""
            case 1:
                tokens[index] = new
            case 2:
                tokens.insert(index, new)
            case 3:
                tokens.insert(index, f" {new} ")
            case 4:
                tokens[index:index] = tokens[other_index : other_index + rng.randint(1, 4)]
            case 5:
                tokens[index], tokens[other_index] = tokens[other_index], tokens[index]
    return "".join(tokens)
