"""Usage: run.py NAME blocking|asyncio. Runs a scenario, without its asyncio for the blocking client."""

import asyncio
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parents[1] / "clients"), str(HERE.parents[1] / "clients/python")]

from generate import blocking  # noqa: E402

name, flavour = sys.argv[1:]
path = HERE / "scenarios.py"
source = path.read_text()
scenarios = {"__file__": str(path)}
if flavour == "blocking":
    exec(compile(blocking(source).replace("from asyncio import", "from time import"), path, "exec"), scenarios)
    scenarios[name]()
else:
    exec(compile(source, path, "exec"), scenarios)
    asyncio.run(scenarios[name]())
scenarios["fault"]("done")
