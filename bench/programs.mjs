// Ordinary programs of the kinds that learners and models write. Each ends in an expression, and both sides must agree on it.
export const PROGRAMS = {
  'counting loop': `
total = 0
for i in range(600_000):
    if i % 3 == 0:
        total += i
total`,
  'recursive fibonacci': `
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
fib(28)`,
  sieve: `
def primes(limit):
    flags = [True] * limit
    for i in range(2, limit):
        if flags[i]:
            for j in range(i + i, limit, i):
                flags[j] = False
    return sum(flags) - 2
primes(400_000)`,
  'word count': `
def count(text):
    counts = {}
    for word in text.split():
        word = word.strip('.,').lower()
        counts[word] = counts.get(word, 0) + 1
    return sorted(counts.items(), key=lambda pair: -pair[1])[0][1]
count('The quick brown fox, the lazy dog. And so on ' * 25_000)`,
  'matrix product': `
def product(a, b):
    columns = list(zip(*b))
    return [[sum(x * y for x, y in zip(row, column)) for column in columns] for row in a]
m = [[(i * j) % 7 for j in range(85)] for i in range(85)]
product(m, m)[5][6]`,
  'merge sort': `
def merge_sort(items):
    if len(items) < 2:
        return items
    left, right = merge_sort(items[:len(items) // 2]), merge_sort(items[len(items) // 2:])
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]
merge_sort([(i * 7919) % 30_011 for i in range(30_000)])[777]`,
  classes: `
class Account:
    def __init__(self, owner):
        self.owner = owner
        self._balance = 0
    def deposit(self, amount):
        self._balance += amount
    @property
    def balance(self):
        return self._balance
def simulate():
    accounts = [Account(str(i)) for i in range(100)]
    for day in range(2000):
        for account in accounts:
            account.deposit(account.balance % 7 + day)
    return sum(account.balance for account in accounts)
simulate()`,
  orbit: `
import math
def orbit(steps):
    x, y, vx, vy = 1.0, 0.0, 0.0, 1.0
    for _ in range(steps):
        r = math.sqrt(x ** 2 + y ** 2)
        vx -= 0.001 * x / r ** 3
        vy -= 0.001 * y / r ** 3
        x += 0.001 * vx
        y += 0.001 * vy
    return round(x, 6)
orbit(150_000)`,
  'grouping rows': `
rows = [{'region': f'r{i % 12}', 'amount': i % 97} for i in range(100_000)]
totals = {}
for row in rows:
    totals[row['region']] = totals.get(row['region'], 0) + row['amount']
max(totals.values())`,
  'breadth-first search': `
from collections import deque
def search(size):
    distance, queue = {(0, 0): 0}, deque([(0, 0)])
    while queue:
        x, y = here = queue.popleft()
        for step in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
            if 0 <= step[0] < size and 0 <= step[1] < size and step not in distance:
                distance[step] = distance[here] + 1
                queue.append(step)
    return len(distance)
search(220)`,
  'edit distance': `
def distance(a, b):
    previous = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        current = [i]
        for j, y in enumerate(b, 1):
            current.append(min(previous[j] + 1, current[-1] + 1, previous[j - 1] + (x != y)))
        previous = current
    return previous[-1]
distance('kitten' * 80, 'sitting' * 80)`,
  'eight queens': `
def queens(size, placed=()):
    if len(placed) == size:
        yield placed
    for column in range(size):
        if all(column != c and abs(column - c) != len(placed) - r for r, c in enumerate(placed)):
            yield from queens(size, placed + (column,))
sum(len(list(queens(8))) for _ in range(3))`,
  'json and regex': `
import json, re
def process():
    text = json.dumps([{'id': i, 'mail': f'user{i}@example.org'} for i in range(25_000)])
    return sum(len(re.match(r'(\\w+)@', row['mail']).group(1)) for row in json.loads(text))
process()`,
  'game of life': `
def step(cells):
    counts = {}
    for x, y in cells:
        for dx in (-1, 0, 1):
            for dy in (-1, 0, 1):
                if dx or dy:
                    counts[x + dx, y + dy] = counts.get((x + dx, y + dy), 0) + 1
    return {cell for cell, n in counts.items() if n == 3 or (n == 2 and cell in cells)}
cells = {(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)}
for _ in range(220):
    cells = step(cells)
len(cells)`,
  'search tree': `
class Node:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None
def insert(node, key):
    if node is None:
        return Node(key)
    if key < node.key:
        node.left = insert(node.left, key)
    else:
        node.right = insert(node.right, key)
    return node
def height(node):
    return 0 if node is None else 1 + max(height(node.left), height(node.right))
root = None
for i in range(12_000):
    root = insert(root, i * 7919 % 12_007)
height(root)`,
  'shortest paths': `
import heapq
def dijkstra(size):
    best, heap = {}, [(0, 0)]
    while heap:
        cost, node = heapq.heappop(heap)
        if node in best:
            continue
        best[node] = cost
        for step in (1, 7, 31):
            heapq.heappush(heap, (cost + node * step % 13, (node + step) % size))
    return max(best.values())
dijkstra(30_000)`,
  collatz: `
longest = 0
for start in range(1, 3500):
    n, steps = start, 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    longest = max(longest, steps)
longest`,
  'caesar cipher': `
def shift(text, by):
    return ''.join(chr((ord(c) - 97 + by) % 26 + 97) if c.isalpha() else c for c in text)
text = 'attack at dawn, retreat at dusk ' * 300
sum(shift(text, by).count('e') for by in range(26))`,
  knapsack: `
def knapsack(items, capacity):
    best = [0] * (capacity + 1)
    for weight, value in items:
        for remaining in range(capacity, weight - 1, -1):
            best[remaining] = max(best[remaining], best[remaining - weight] + value)
    return best[capacity]
knapsack([(i % 23 + 1, i * i % 41) for i in range(200)], 2000)`,
  'expression parser': `
class Parser:
    def __init__(self, text):
        self.tokens, self.index = text.split() + [''], 0
    def take(self):
        self.index += 1
        return self.tokens[self.index - 1]
    def term(self):
        token = self.take()
        if token != '(':
            return int(token)
        value = self.sum()
        self.take()
        return value
    def sum(self):
        value = self.term()
        while self.tokens[self.index] in ('+', '-'):
            value = value + self.term() if self.take() == '+' else value - self.term()
        return value
Parser(' + '.join(['( 1 - ( 2 + 30 ) )'] * 18_000)).sum()`,
  'invoice report': `
def report(count):
    lines = []
    for i in range(count):
        price = round(i * 0.37 % 50, 2)
        lines.append(f'{i:>6} {"item-" + str(i % 90):<10} {price:8.2f}')
    return sorted(lines, key=lambda line: line[-8:])[-1]
report(30_000)`,
  mandelbrot: `
def escapes(c):
    z = 0
    for n in range(60):
        z = z * z + c
        if abs(z) > 2:
            return n
    return 0
sum(escapes(complex(x / 50 - 2, y / 50 - 1)) for x in range(150) for y in range(100))`,
  permutations: `
import itertools
def tour(order):
    return sum(abs(a * a % 17 - b * b % 17) for a, b in itertools.pairwise(order))
min(map(tour, itertools.permutations(range(8))))`,
};

// Written after the guard was tuned, to show whether the figures for PROGRAMS generalize.
export const HELD_OUT = {
  'insertion sort': `
def insertion_sort(items):
    for i in range(1, len(items)):
        item, j = items[i], i - 1
        while j >= 0 and items[j] > item:
            items[j + 1] = items[j]
            j -= 1
        items[j + 1] = item
    return items
insertion_sort([i * 37 % 1301 for i in range(1301)])[650]`,
  'union find': `
class Groups:
    def __init__(self, size):
        self.parent = list(range(size))
    def find(self, x):
        while self.parent[x] != x:
            self.parent[x] = self.parent[self.parent[x]]
            x = self.parent[x]
        return x
    def join(self, a, b):
        self.parent[self.find(a)] = self.find(b)
groups = Groups(50_000)
for i in range(45_000):
    groups.join(i * 31 % 50_000, i * i % 50_000)
len({groups.find(i) for i in range(50_000)})`,
  anagrams: `
from collections import defaultdict
words = [''.join(chr(97 + n // 7 ** k % 7) for k in range(5)) for n in range(16_000)]
families = defaultdict(list)
for word in words:
    families[''.join(sorted(word))].append(word)
max(len(family) for family in families.values())`,
  'run-length coding': `
def encode(text):
    coded, start = '', 0
    for i in range(1, len(text) + 1):
        if i == len(text) or text[i] != text[start]:
            coded += str(i - start) + text[start]
            start = i
    return coded
len(encode('aaabccddddde' * 25_000))`,
  'towers of hanoi': `
def move(count, source, target, spare, moves):
    if count:
        move(count - 1, source, spare, target, moves)
        moves.append((source, target))
        move(count - 1, spare, target, source, moves)
    return moves
len(move(18, 'a', 'c', 'b', []))`,
  'trapezium rule': `
from math import exp, sin
def integrate(f, low, high, steps):
    width = (high - low) / steps
    return width * (sum(f(low + i * width) for i in range(1, steps)) + (f(low) + f(high)) / 2)
round(integrate(lambda x: sin(x) * exp(-x), 0, 9, 200_000), 6)`,
  'stack machine': `
def execute(program):
    stack = []
    for step in program:
        match step:
            case ('push', value):
                stack.append(value)
            case ('add',):
                stack.append(stack.pop() + stack.pop())
            case _:
                raise ValueError(step)
    return stack.pop()
execute([('push', 0)] + [('push', 3), ('add',)] * 130_000)`,
  'log levels': `
def levels(lines):
    seen = {}
    for line in lines:
        try:
            _, level, code = line.split(' ')
            seen[level] = seen.get(level, 0) + int(code)
        except ValueError:
            continue
    return sorted(seen.items())[0][1]
levels(['12:00 warn 4', '12:01 info 2', 'broken', '12:02 error x'] * 15_000)`,
  'moving average': `
def window(values, size):
    total = sum(values[:size])
    for old, new in zip(values, values[size:]):
        yield total / size
        total += new - old
prices = [100 + i * 17 % 23 for i in range(180_000)]
round(max(window(prices, 20)), 3)`,
  'sudoku check': `
grid = [[(row * 3 + row // 3 + column) % 9 + 1 for column in range(9)] for row in range(9)]
def is_solved(grid):
    boxes = [[grid[r + i][c + j] for i in range(3) for j in range(3)] for r in (0, 3, 6) for c in (0, 3, 6)]
    return all(set(unit) == set(range(1, 10)) for unit in [*grid, *zip(*grid), *boxes])
sum(is_solved(grid) for _ in range(1200))`,
};

/** The options of `grade` for an exercise with `count` tests. */
export function createExercise(kind, count) {
  const numbers = Array.from({ length: count }, (_, i) => i * 3 - 4);
  if (kind === 'io') {
    return {
      kind,
      source: 'print(int(input()) * 2)',
      tests: numbers.map((n) => ({ stdin: `${n}`, stdout: `${n * 2}` })),
    };
  }
  const asserts = numbers.map((n) => `assert double(${n}) == ${n * 2}`);
  const methods = asserts.map((test, i) => `    def test_${i}(self): ${test}\n`).join('');
  const file = `import unittest\nfrom double import double\nclass Test(unittest.TestCase):\n${methods}`;
  return {
    kind,
    fname: 'double',
    source: 'def double(n):\n    return n * 2\n',
    tests: kind === 'unittest' ? file : asserts,
  };
}
