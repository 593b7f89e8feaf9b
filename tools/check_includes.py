"""Checks the direction of includes in csrc/, and of the Cython imports that import-linter skips."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = ["base", "kernels", "model", "search", "rules", "engine"]
BELOW_THE_BINDING = {"_core", "_checks", "_inputs"}
ROOT = Path(__file__).parents[1]


def bad_includes(root):
    """A folder may include those before it, and a rule must not know the layout."""
    includes = {
        path.relative_to(root).as_posix(): re.findall(r'^#include "(.+)"', path.read_text(), re.M)
        for path in sorted(root.rglob("*.[ch]"))
    }
    for name, headers in includes.items():
        layer = name.partition("/")[0]
        if layer not in LAYERS:
            yield f"{name} is in no layer"
            continue
        allowed = tuple(f"{folder}/" for folder in LAYERS[: LAYERS.index(layer) + 1])
        for header in headers:
            if not header.startswith(allowed) or (layer, header) == ("rules", "search/layout.h"):
                yield f"{name} may not include {header}"
    try:
        TopologicalSorter(includes).prepare()
    except CycleError as error:
        yield f"headers include each other: {', '.join(error.args[1])}"


def bad_imports(root):
    for path in sorted(root.glob("*.p[xy][dx]")):
        for name in re.findall(
            r"^ *(?:from|c?import) banditcore(?:\.| c?import )(\w+)", path.read_text(), re.M
        ):
            if name not in BELOW_THE_BINDING:
                yield f"{path.name} may not import {name}"


if __name__ == "__main__":
    faults = [*bad_includes(ROOT / "csrc"), *bad_imports(ROOT / "src/banditcore/_core")]
    sys.exit("\n".join(faults) or None)
