"""The rule of docs/architecture.md."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
MAY_INCLUDE = {
    "core": {"core"},
    "proto": {"proto"},
    "node": {"node", "core"},
    "client": {"client", "proto"},
    "server": {"server", "core", "proto"},
}


def test_includes_run_one_way():
    uses = defaultdict(set)
    for part, allowed in MAY_INCLUDE.items():
        for file in (ROOT / part).rglob("*"):
            if file.suffix not in (".cc", ".cu", ".h"):
                continue
            for header in map(Path, re.findall(r'#include "(?!ksztau/)(.*)"', file.read_text())):
                assert header.parts[0] in allowed, file
                uses[file.parent.relative_to(ROOT)].add(header.parent)
    order = graphlib.TopologicalSorter({folder: used - {folder} for folder, used in uses.items()})
    assert next(order.static_order()).parts[0] in ("core", "proto", "client")
