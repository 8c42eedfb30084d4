"""Uploads a spreadsheet, runs code on it that we would not run here, and fetches the result.

python3 examples/spreadsheet.py examples/sales.csv
"""

import sys
from pathlib import Path

from sandbar import Sandbar

# In a harness, a model writes this. For .xlsx and pandas, use a template such as deploy/templates/python-pandas.json.
ANALYSIS = """
import csv, statistics

with open("sheet.csv", newline="", encoding="utf-8-sig") as sheet:
    reader = csv.DictReader(sheet)
    rows = list(reader)
with open("summary.csv", "w", newline="") as summary:
    writer = csv.writer(summary)
    writer.writerow(["column", "count", "sum", "mean", "min", "max"])
    for column in reader.fieldnames:
        try:
            values = [float(row[column]) for row in rows if row[column]]
            figures = [len(values), sum(values), statistics.mean(values), min(values), max(values)]
        except ValueError:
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
    Path("summary.csv").write_bytes(box.files.read("summary.csv"))
    print(f"{result.stdout}; wrote summary.csv")
