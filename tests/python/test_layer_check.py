"""The layer check must be able to fail."""

import runpy
from pathlib import Path

violations = runpy.run_path(str(Path(__file__).parents[2] / "tools/check_layers.py"))["violations"]


def test_includes_may_only_point_down(tmp_path):
    sources = {
        "include/bergy/scan.h": "",
        "src/base/text.h": '#include <bergy/scan.h>\n#include "scan/plan.h"',
        "src/scan/plan.h": '#include "base/text.h"\n#include <stdio.h>',
        "src/misc/other.c": "",
        "cli/main.c": '#include <bergy/scan.h>\n#include "../src/base/text.h"',
    }
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)

    assert list(violations(tmp_path)) == [
        "src/base/text.h:2: may not include src/scan/plan.h",
        "src/misc/other.c: its folder is not one of the layers",
        "cli/main.c:2: may not include src/base/text.h",
    ]
