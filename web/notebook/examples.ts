export const EXAMPLE_CELLS = [
  `def flight(n):
    """The Collatz sequence: halve an even number, triple an odd one and add 1."""
    path = [n]
    while n > 1:
        n = 3 * n + 1 if n % 2 else n // 2
        path.append(n)
    return path

flight(6)`,

  `class Plot(list):
    def _repr_svg_(self):
        step, scale = 620 / len(self), 150 / max(self)
        line = " ".join(f"{10 + i * step},{165 - y * scale}" for i, y in enumerate(self))
        return f"""<svg width="640" height="175" viewBox="0 0 640 175">
            <polygon points="10,165 {line}" fill="#d3f0e4"/>
            <polyline points="{line}" fill="none" stroke="#0b6e4e" stroke-width="2"/></svg>"""

Plot(flight(27))`,

  `class Table(list):
    def _repr_html_(self):
        rows = "".join("<tr>" + "".join(f"<td>{x:,}" for x in row) for row in self)
        return f"<table><tr><th>Start<th>Steps<th>Peak{rows}</table>"

longest = sorted(map(flight, range(1, 1000)), key=len, reverse=True)[:4]
Table((path[0], len(path) - 1, max(path)) for path in longest)`,

  `# This searches until you press Stop. The next cell still has its variables.
start = record = 1
while True:
    start += 1
    if len(flight(start)) > len(flight(record)):
        record = start`,

  `print(f"Of the first {start:,} numbers, {record:,} flies longest.")
Plot(flight(int(input("Plot which number? "))))`,
];
