"""Runs cells that draw with real matplotlib. Prints each cell's displays and then its status, as lines of JSON."""

from cell_requests import create_cell_request

CELLS = [
    "import matplotlib.pyplot as plt, pandas",
    "plt.plot([1, 2]); plt.show(); print('\"between\"'); plt.bar([1], [2])",
    "figure, axes = plt.subplots(figsize=(2, 1))\nfigure",
    "1",
    "pandas.DataFrame({'a': [1]})",
]
for source in CELLS:
    error = request("run", create_cell_request(source))["error"]  # noqa: F821
    print(error or '"ok"')
