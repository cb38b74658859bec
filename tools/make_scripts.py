"""Writes the package's console scripts beside this Python, as `pip install` would."""

import re
import sys
from pathlib import Path

project = (Path(__file__).parents[1] / "pyproject.toml").read_text()
for name, module, function in re.findall(r'^(bergy-\w+) = "([\w.]+):(\w+)"$', project, re.MULTILINE):
    script = Path(sys.executable).with_name(name)
    script.write_text(
        f"#!{sys.executable}\nfrom {module} import {function}\nraise SystemExit({function}())\n"
    )
    script.chmod(0o755)
