"""The code in the manual. Blocks of `python` and `sh` run; `shell` is for what needs a server or a build."""

import re
import subprocess
import sys
from pathlib import Path

from support.examples import EXAMPLES

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Their code needs other frameworks.
STACK_PAGES = [page for page in PAGES if page.stem in ("orchestrators", "ray")]


def blocks_of(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)```", page.read_text(), re.DOTALL | re.MULTILINE)


def run_page(page, folder, monkeypatch):
    """In order, in a folder that has the checkout's examples. A comment `# NAME.py` saves a block too."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    (folder / "examples").symlink_to(EXAMPLES)
    variables = {"__name__": "manual"}
    for language, code in blocks_of(page, "python", "sh"):
        if language == "sh":
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], stdin=subprocess.DEVNULL, check=True)
            continue
        if named := re.match(r"# (\w+\.py)\n", code):
            (folder / named[1]).write_text(code)
        exec(code, variables)
    assert list(folder.glob("warehouse/*/*/data/**/*.parquet"))
