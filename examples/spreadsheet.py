"""Uploads a spreadsheet, runs code on it that we would not run here, and fetches the result.
The first row names the columns, and every other is data: remove titles and totals first.

python3 examples/spreadsheet.py examples/sales.csv
"""

import sys
from pathlib import Path

from sandbar import Sandbar

# In a harness, a model writes this. For .xlsx and pandas, use a template such as deploy/templates/python-pandas.json.
ANALYSIS = """
import csv, statistics, sys

with open("sheet.csv", newline="", encoding="utf-8-sig") as sheet:
    delimiter = max(",;\\t", key=sheet.readline().count)
    sheet.seek(0)
    reader = csv.DictReader(sheet, delimiter=delimiter)
    columns = reader.fieldnames or sys.exit("the file is empty")
    rows = [row for row in reader if any(str(cell or "").strip() for cell in row.values())]
with open("summary.csv", "w", newline="") as summary:
    writer = csv.writer(summary)
    writer.writerow(["column", "count", "sum", "mean", "min", "max"])
    for column in columns:
        try:
            values = [float(row[column]) for row in rows if row[column]]
            figures = [len(values), sum(values), statistics.mean(values), min(values), max(values)]
        except ValueError as reason:
            print(f"left out {column}: {reason}", file=sys.stderr)
            continue
        writer.writerow([column, *(f"{figure:.12g}" for figure in figures)])
print(len(rows), "rows", end="")
"""

if len(sys.argv) != 2:
    sys.exit("usage: spreadsheet.py FILE.csv")

with Sandbar().temporary() as box:
    box.files.write("sheet.csv", Path(sys.argv[1]))
    result = box.run(["python3", "-c", ANALYSIS], timeout_ms=60_000)
    if result.exit_code != 0:
        sys.exit(result.stderr or f"the analysis ended with {result.exit_code}")
    print(result.stderr, end="", file=sys.stderr)
    Path("summary.csv").write_bytes(box.files.read("summary.csv"))
    print(f"{result.stdout}; wrote summary.csv")
