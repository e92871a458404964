# Typical programs by people and models. Each `# %%` starts a program, which must give CPython's result.
# ruff: noqa
# fmt: off
# %% classes
from abc import ABC, abstractmethod
from functools import total_ordering, cached_property
@total_ordering
class Shape(ABC):
    registry = []
    def __init_subclass__(cls, **options):
        super().__init_subclass__(**options)
        Shape.registry.append(cls.__name__)
    @abstractmethod
    def area(self): ...
    def __eq__(self, other): return self.area() == other.area()
    def __lt__(self, other): return self.area() < other.area()
    def __repr__(self): return f"{type(self).__name__}({self.__dict__})"
class Square(Shape):
    def __init__(self, side): self._side = side
    @cached_property
    def double(self): return self._side * 2
    def area(self): return self._side ** 2
print(sorted([Square(3), Square(2)]), Square(1) >= Square(1), Square(4).double, Shape.registry)
print([c.__name__ for c in Square.__mro__], Square.__bases__[0].__name__)
Shape()
# %% attribute hooks
class Logged:
    def __setattr__(self, name, value):
        print("set", name)
        super().__setattr__(name, value)
    def __getattribute__(self, name): return object.__getattribute__(self, name)
    def __delattr__(self, name): object.__delattr__(self, name)
class Typed:
    def __set_name__(self, owner, name): self.name = "_" + name
    def __get__(self, instance, owner): return getattr(instance, self.name)
    def __set__(self, instance, value): setattr(instance, self.name, int(value))
class Item(Logged):
    __slots__ = ("_count",)
    count = Typed()
item = Item()
item.count = "3"
item.other = 1
del item.other
item.count
# %% metaclasses
class Singleton(type):
    _made = {}
    def __call__(cls, *args):
        if cls not in cls._made: cls._made[cls] = super().__call__(*args)
        return cls._made[cls]
class Config(metaclass=Singleton): pass
class Lower(dict):
    def __setitem__(self, key, value): super().__setitem__(key.lower(), value)
    def __missing__(self, key): return key
table = Lower()
table["A"] = 1
Config() is Config(), table, table["b"]
# %% a class made by a call
Point = type("Point", (), {})
p = Point()
p.x = 1
p.x
# %% decorators
import functools, time
def counted(function):
    @functools.wraps(function)
    def wrapper(*args):
        wrapper.calls += 1
        return function(*args)
    wrapper.calls = 0
    return wrapper
@counted
def fib(n):
    "Fibonacci."
    return n if n < 2 else fib(n - 1) + fib(n - 2)
@functools.singledispatch
def show(value): return "other"
@show.register
def _(value: int): return "int"
fib(10), fib.calls, fib.__name__, fib.__doc__, fib.__wrapped__(1), show(1), show(""), time.perf_counter() > 0
# %% dataclasses
from dataclasses import dataclass, field, asdict, astuple, replace, fields, InitVar, make_dataclass
from typing import ClassVar
import copy, pprint
@dataclass(frozen=True, order=True)
class Money:
    cents: int
    unit: ClassVar[str] = "c"
    def __post_init__(self): object.__setattr__(self, "cents", abs(self.cents))
@dataclass(slots=True, kw_only=True)
class Node:
    price: Money
    scale: InitVar[int] = 1
    children: list[Node] = field(default_factory=list)
    parent: "Node | None" = None
node = Node(price=Money(-5), children=[Node(price=Money(1))])
pprint.pprint(node, width=40)
print(asdict(node), astuple(replace(Money(1), cents=2)), [f.name for f in fields(node)], copy.deepcopy(node) == node)
print(make_dataclass("Made", ["a", ("b", int, 2)])(1), copy.copy(Money(3)), copy.replace(Money(3), cents=4))
node.price.cents = 1
# %% enums
from enum import Enum, Flag, IntEnum, StrEnum, auto, unique
@unique
class Planet(Enum):
    EARTH = (5.97, 6.37)
    MARS = (0.64, 3.39)
    def __init__(self, mass, radius): self.mass = mass
    @classmethod
    def _missing_(cls, value): return cls.EARTH
class Perm(Flag):
    R = auto(); W = auto()
class Level(IntEnum):
    LOW = 1
    def __new__(cls, value):
        member = int.__new__(cls, value)
        member._value_ = value
        return member
list(Planet), Planet["MARS"].mass, Planet(0), Perm.R | Perm.W, Level.LOW + 1, list(Planet.__members__), StrEnum("S", "a b").a
# %% typing
from typing import *
T = TypeVar("T")
class Stack(Generic[T]):
    def __init__(self) -> None: self._items: List[T] = []
@runtime_checkable
class Sized(Protocol):
    def __len__(self) -> int: ...
class Row(TypedDict, total=False):
    name: str
class Pair[A](NamedTuple):
    left: A
    right: "int" = 0
type Rows = list[Row]
def first[U](items: Sequence[U]) -> Optional[U]: return items[0]
Stack[int]()._items, isinstance([], Sized), Row(name="a"), Pair(1)._asdict(), first("ab"), get_args(Rows.__value__)[0].__name__, list(first.__annotations__), get_type_hints(Row)
# %% generators and match
import itertools, collections
def averager():
    total = count = 0
    while True: total, count = total + (yield total / (count or 1)), count + 1
g = averager(); next(g); g.send(3)
def kind(value):
    match value:
        case {"op": "+", **rest}: return rest
        case [x, *others] if x: return others
        case str() | bytes(): return "text"
        case complex(real=r): return r
g.send(5), [kind(v) for v in ({"op": "+", "a": 1}, [1, 2], "", 2j + 1)], [(k, len(list(v))) for k, v in itertools.groupby("aab")], collections.ChainMap({1: 2}).new_child()
# %% numbers
import math, cmath, random, statistics, decimal, fractions, operator, heapq, bisect
from decimal import Decimal, getcontext
getcontext().prec = 6
with decimal.localcontext() as context:
    context.rounding = decimal.ROUND_DOWN
    low = Decimal(2) / 3
random.seed(7)
cards = list(range(6)); random.shuffle(cards)
(Decimal(2) / 3, low, fractions.Fraction("1.25"), math.comb(30, 4), cmath.sqrt(-4), cards, statistics.stdev([1, 2, 4]), statistics.NormalDist().cdf(0),
 heapq.nsmallest(2, cards), bisect.bisect([1, 3], 2), sorted([(1, "b"), (2, "a")], key=operator.itemgetter(1)), 2 ** 200 % 97)
# %% text
import re, string, textwrap, json, csv, io, hashlib, base64, unicodedata, difflib, struct, html
out = io.StringIO()
writer = csv.DictWriter(out, ["a", "b"]); writer.writeheader(); writer.writerow({"a": 1, "b": "x,y"})
class Encoder(json.JSONEncoder):
    def default(self, o): return sorted(o)
template = t"{1 + 1:>3} left"
(list(csv.DictReader(io.StringIO(out.getvalue()))), json.dumps({"s": {2, 1}}, cls=Encoder, indent=1), re.sub(r"(?P<w>\w+)", lambda m: m["w"].title(), "a b"),
 "{0.real:.1f} {k[0]!r}".format(2, k="xy"), "%5s" % "a", string.Template("$a").substitute(a=1), textwrap.fill("a b c", 3), hashlib.sha256(b"").hexdigest()[:8],
 base64.b64encode(b"hi"), unicodedata.name("é"), difflib.get_close_matches("ap", ["ape"]), struct.pack("<h", 1), html.escape("<"), template.interpolations[0].expression)
# %% dates
import datetime, calendar, time
day = datetime.datetime.strptime("2024-02-28", "%Y-%m-%d") + datetime.timedelta(days=1)
f"{day:%A}", day.replace(tzinfo=datetime.UTC).timestamp(), calendar.month(2024, 2)[:30], calendar.day_name[0], time.strftime("%Y", time.gmtime(0))
# %% asyncio
import asyncio, contextlib
@contextlib.asynccontextmanager
async def opened():
    yield "resource"
async def numbers():
    for n in range(2): yield await asyncio.sleep(0.001, n)
async def main():
    queue, lock = asyncio.Queue(), asyncio.Lock()
    async with opened() as resource, lock, asyncio.TaskGroup() as group:
        group.create_task(queue.put(resource))
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(0.001): await asyncio.sleep(9)
    return await asyncio.gather(queue.get()), [n async for n in numbers()]
asyncio.run(main())
# %% errors
import sys, logging, contextlib, io
class AppError(Exception):
    def __init__(self, code):
        super().__init__(f"code {code}")
        self.code = code
logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(levelname)s %(message)s")
try:
    try: int("x")
    except ValueError as error: raise AppError(3) from error
except AppError as error: logging.getLogger("app").info("%s %r %s", error.code, error.__cause__, sys.exc_info()[0].__name__)
try: raise ExceptionGroup("both", [KeyError(1), OSError(2)])
except* KeyError as group: print(group.exceptions)
except* OSError: sys.stdout.write("os\n")
with contextlib.redirect_stdout(io.StringIO()) as caught, contextlib.ExitStack() as stack: stack.callback(print, "bye")
print(caught.getvalue(), sys.maxsize > 2 ** 30)
sys.setrecursionlimit(10_000)
def depth(n): return n and depth(n - 1) + 1
if __name__ == "__main__":
    print(depth(900), eval("depth(2) + 1"), "depth" in globals())
    sys.exit(3)
# %% string annotations: dataclass markers
from __future__ import annotations
import dataclasses, typing as t
from dataclasses import dataclass, field, fields, InitVar, KW_ONLY
from typing import ClassVar
@dataclass
class Account:
    count: ClassVar[int] = 0
    registry: t.ClassVar[list[str]] = []
    name: str
    seed: InitVar[int]
    bonus: dataclasses.InitVar[int] = 1
    _: KW_ONLY
    balance: int = 0
    def __post_init__(self, seed, bonus):
        self.balance += seed + bonus
        Account.count += 1
print(Account("a", 5, balance=2), Account.count, [(each.name, each.kw_only) for each in fields(Account)])
Account("a", 5, 1, 2)
# %% string annotations: quoted markers in a function
from dataclasses import dataclass, make_dataclass, asdict
from typing import ClassVar as Shared
def create_point():
    @dataclass(slots=True, frozen=True)
    class Point:
        x: "int"
        origin: "Shared[int]" = 0
    return Point(1)
asdict(create_point()), asdict(make_dataclass("Made", [("x", "int"), ("y", "Shared[int]", 2)])(1))
# %% string annotations: type hints
from __future__ import annotations
import datetime, enum, functools, typing
from collections.abc import Callable
from typing import Literal, NamedTuple, NotRequired, Optional, TypedDict, get_type_hints
class Color(enum.Enum):
    RED = 1
class Node:
    class Kind: pass
    kind: Kind
    next: Optional[Node] = None
    created: datetime.date | None
class Row(NamedTuple):
    cells: list[tuple[int, ...]]
class Options(TypedDict):
    color: NotRequired[Literal[Color.RED, "none"]]
def apply[T](function: Callable[[T], typing.Any], value: T) -> dict[str, "Node"]: ...
for each in Node, Row, Options, apply: print(get_type_hints(each))
def convert(value: Color): ...
print(get_type_hints(convert, localns={"Color": int}))
@functools.singledispatch
def describe(value): return "other"
@describe.register
def _(value: int | Color): return "known"
describe(1), describe(Color.RED), describe("")
# %% classes made by libraries know their module
import collections, copy, enum, typing
Point = collections.namedtuple("Point", "x y")
Size = enum.Enum("Size", "SMALL LARGE")
Pair = typing.NamedTuple("Pair", [("left", "int")])
UserId = typing.NewType("UserId", int)
print(Point, Size, Pair, UserId, Size.__module__, copy.deepcopy([Point(1, [2]), Size.SMALL, Pair(1)]), copy.replace(Point(1, 2), x=3))
# %% namespaces: writing globals
x = 1
globals()["x"] = 2
variables = globals()
y = 3
print(x, variables["y"], "y" in variables, variables.get("absent", 0), isinstance(variables, dict), variables is globals() is locals() is vars())
variables.update({"a": 1}, b=2)
variables |= {"c": 3}
print(a, b, c, variables.setdefault("d", 4), d, variables.pop("a"), "{b}{c}".format(**variables), "%(d)s" % variables)
for index in range(3): locals()[f"item{index}"] = index * index
def reset(): globals()["x"] = 0
reset()
del globals()["b"]
print(x, item2, [name for name in dict(variables) if name.startswith("item")])
b
# %% namespaces: class and function bodies
import enum
class Period(enum.Enum):
    _ignore_ = "members index"
    members = vars()
    for index in range(3): members[f"DAY_{index}"] = index
class Table:
    locals().update(width=2, height=3)
    area = width * height
def snapshot(a):
    locals()["a"] = 2
    return a, locals()
list(Period), Table.area, Table.width, snapshot(1)
# %% namespaces: vars of objects
import copy, json, pprint, textwrap
class Settings:
    level = 1
settings = Settings()
vars(settings)["name"] = "a"
vars(settings).update(size=2)
members = vars(Settings)
Settings.level = 2
print(settings.name, json.dumps(vars(settings)), members["level"], eval("size + 1", vars(settings).copy()))
options = vars(textwrap.TextWrapper(width=9))
pprint.pprint(options)
print(json.dumps(options), copy.deepcopy(options) == options, len(options), (options | {"width": 1})["width"], eval("width", options))
members["level"] = 3
# %% namespaces: a caller's builtins
scope = {"__builtins__": {"double": lambda value: value * 2}, "n": 4}
print(eval("[double(n) for _ in 'ab']", scope), list(scope["__builtins__"]), eval("n + m", {"__builtins__": None}, {"n": 1, "m": 2}))
scope["__builtins__"]["size"] = len
print(eval("size('abc')", scope))
for source in "import math", "class A: pass", "def outer(): return lambda: len([])\nouter()()":
    try: exec(source, {"__builtins__": {}})
    except (ImportError, NameError) as error: print(repr(error))
eval("len([])", {"__builtins__": {}})
# %% namespaces: a caller's name
source = "class A:\n def __init__(self): self.x = 1\nprint(__name__, A, A().x, __name__ == '__main__')"
for scope in {"__name__": "plugin"}, {"__name__": "m"}, {"__name__": "__main__"}, {}:
    exec(source, scope)
    exec("A.y = 2", scope)
    print(sorted(scope), scope.get("__name__"), scope["A"].y)
# %% namespaces: exec shares its globals
scope = {}
exec("import time\ndef get_total(): return total + len(time.strftime('%Y'))", scope)
scope["total"] = 5
exec("made = scope['get_total']()", globals())
def define(): exec("global late; late = 1", globals(), locals())
define()
made, late, eval("made + 1", globals(), {})
# %% asyncio order: equal delays
import asyncio
async def record(order, index, delay):
    await asyncio.sleep(delay)
    order.append(index)
async def main():
    for count in 4, 7, 50:
        for _ in range(5):
            order = []
            await asyncio.gather(*(record(order, index, 0.01) for index in range(count)))
            print(order)
asyncio.run(main())
# %% asyncio order: callbacks, queues and locks
import asyncio
async def main():
    loop, queue, lock = asyncio.get_running_loop(), asyncio.Queue(1), asyncio.Lock()
    for index in range(6): loop.call_later(0, print, "later", index)
    loop.call_soon(print, "soon")
    await asyncio.sleep(0.01)
    async def produce(name):
        async with lock:
            for index in range(2): await queue.put((name, index))
    async with asyncio.TaskGroup() as group:
        for name in "abc": group.create_task(produce(name))
        print([await queue.get() for _ in range(6)])
    print([await each for each in asyncio.as_completed([asyncio.create_task(asyncio.sleep(0.01, index)) for index in range(5)])])
asyncio.run(main())
# %% cleanup: finally, __exit__, generators and ExitStack
import contextlib
class Resource:
    def __init__(self, name): self.name = name
    def __enter__(self): print("enter", self.name)
    def __exit__(self, kind, error, traceback):
        print("exit", self.name, repr(error))
        return kind is KeyError
def generate(name):
    try: yield 1
    except GeneratorExit:
        print("closing", name)
        raise
    finally: print("finally", name)
def override():
    for index in range(2):
        try: continue
        finally: print("loop", index)
    with Resource("a"), Resource("b"): raise KeyError(1)
    try: return "try"
    finally: print("returning")
print(override())
closed = generate("closed")
next(closed), closed.close()
for _ in generate("dropped"): break
with contextlib.ExitStack() as stack:
    stack.enter_context(Resource("c"))
    stack.callback(lambda: 1 / 0)
    stack.enter_context(contextlib.contextmanager(generate)("managed"))
    raise ValueError("body")
# %% cleanup: task cancellation
import asyncio, contextlib
async def work(name):
    try: await asyncio.sleep(60)
    except asyncio.CancelledError as error:
        print("cancelled", name, error.args)
        raise
    finally:
        await asyncio.sleep(0)
        print("finally", name)
async def stream():
    try: yield 1
    finally: print("stream closed")
async def fail(): raise KeyError(1)
async def main():
    task = asyncio.create_task(work("explicit"))
    await asyncio.sleep(0)
    task.cancel("reason")
    print(await asyncio.gather(task, return_exceptions=True))
    with contextlib.suppress(TimeoutError): await asyncio.wait_for(work("timeout"), 0.01)
    try:
        async with asyncio.TaskGroup() as group: group.create_task(work("sibling")), group.create_task(fail())
    except* KeyError as errors: print(errors.exceptions)
    async with contextlib.aclosing(stream()) as items:
        async for _ in items: break
    asyncio.create_task(work("left over"))
    await asyncio.sleep(0)
asyncio.run(main())
# %% word size: sys.maxsize
import sys
from sys import maxsize
best = sys.maxsize
min(best, 5_000_000_000), maxsize, -sys.maxsize - 1, "maxsize" in dir(sys), hasattr(sys, "maxsize")
# %% word size: no limit
import collections, csv, functools, heapq, io, itertools, re, textwrap
from sys import maxsize
print("abc"[:maxsize], "a b c".split(" ", maxsize), "a b".rsplit(maxsplit=maxsize), "aa".replace("a", "b", maxsize), b"a b".split(None, maxsize))
print(list(itertools.islice("abc", maxsize)), list(itertools.islice("abc", 1, maxsize, 1)), next(itertools.repeat(maxsize, maxsize)))
class History(collections.deque): pass
print(collections.deque("ab", maxlen=maxsize).maxlen, list(History("ab", maxsize)), collections.deque("abc", 2).maxlen)
previous = csv.field_size_limit(maxsize)
print(previous, csv.field_size_limit(previous))
items = [1]
items.insert(maxsize, maxsize), items.insert(-maxsize, 0)
print(items, re.sub("a", "b", "aa", count=maxsize), re.compile("a").findall("aa", 0, maxsize), heapq.nsmallest(maxsize, iter([2, 1])))
print(io.StringIO("a\nb").read(maxsize), io.BytesIO(b"a\nb").readline(maxsize), io.StringIO("a\nb").readlines(maxsize), textwrap.wrap("a b", maxsize))
print(functools.lru_cache(maxsize)(abs)(-1), next(iter(range(maxsize))), list(zip("ab", range(1, maxsize))))
# %% word size: long ranges
import random, sys
def measure(items): return len(items)
print(sum(measure("ab") for _ in range(100)), measure(range(10**9, 10**10)), len(range(sys.maxsize)), len(range(10**12)[::-7]))
random.seed(1)
print(random.choice(range(10**9, 10**10)), random.sample(range(10**12), 2), random.choices(range(10**10), k=2), random.randint(0, sys.maxsize))
# %% caches
import functools
@functools.lru_cache(maxsize=0)
def total(items): return sum(items)
print(total([1, 2]), total([1, 2]), total.cache_info())
@functools.lru_cache(1)
@functools.cache
def square(n): return n * n
print([square(n) for n in (1, 1, 2, 1)], square.cache_info(), square.__wrapped__.cache_info())
square.cache_clear()
print(square.cache_info(), square.__wrapped__.cache_info(), square.__name__)
square([])
# %% introspection and the errors of exec
print(__doc__, type(globals()), pow.__module__, pow.__doc__.split()[0])
for source in "if 1:\nx", "x = 1\n  y = 2", "if 1:\n  x\n y", "if 1:\n\tx\n        y", "1 +":
    try: exec(source)
    except SyntaxError as error: print(type(error).__name__, error.lineno)
