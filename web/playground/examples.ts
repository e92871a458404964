import type { presets } from '../../js/guard.ts';

export type PresetName = keyof typeof presets;

export interface Example {
  code: string;
  data: string;
}

const ROWS = `{"rows": [
  {"region": "EU", "amount": 120.5},
  {"region": "US", "amount": 80},
  {"region": "EU", "amount": 42}]}`;

/** An example that each preset accepts, in menu order. */
export const examples: Record<PresetName, Example> = {
  agent: {
    code: `# Try "import os", or "while True: pass".
def total(region):
    return sum(r["amount"] for r in rows if r["region"] == region)

regions = sorted({r["region"] for r in rows})
{region: total(region) for region in regions}
`,
    data: ROWS,
  },
  python: {
    code: `from dataclasses import dataclass
from math import hypot

@dataclass
class Point:
    x: float
    y: float

points = [Point(3, 4), Point(5, 12)]
for point in points:
    print(point, "is", hypot(point.x, point.y), "from the origin")
len(points)
`,
    data: '',
  },
  calculator: { code: '(3 + 4) * 2 ** 10', data: '' },
  analysis: { code: `round(sum(r["amount"] for r in rows) / len(rows), 2)`, data: ROWS },
  frame: { code: `max(table["amount"]) - min(table["amount"])`, data: '{"table": {"amount": [120.5, 80, 42]}}' },
  filter: { code: `row["age"] >= 21 and row["city"] != "Oslo"`, data: '{"row": {"age": 34, "city": "Lyon"}}' },
  rules: {
    code: 'round(price * (0.9 if quantity >= 10 else 1) * quantity, 2)',
    data: '{"price": 4.2, "quantity": 12}',
  },
  template: { code: 'f"Hello {name.title()}, you owe {due:.2f}"', data: '{"name": "ada", "due": 7.5}' },
  unguarded: { code: 'import sys\n\nsys.version\n', data: '' },
};
