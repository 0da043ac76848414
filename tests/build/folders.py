"""Usage: folders.py ROOT. Fails if the includes of any folders form a cycle."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

root = Path(sys.argv[1])
for top in ("src", "cli", "bench"):
    uses = defaultdict(set)
    for source in (root / top).rglob("*.[ach]*"):
        for name in re.findall(r'^#include "(.+)"', source.read_text("latin-1"), re.MULTILINE):
            header = root / top / name
            if header.exists() and header.parent != source.parent:
                uses[source.parent].add(header.parent)
    assert uses, f"no includes were found under {top}"
    graphlib.TopologicalSorter(uses).prepare()
