"""Checks that each C file includes only from its own layer and those below it.

The front ends and the examples may include the public headers only.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The folders of src/, from the bottom up.
LAYERS = [
    "base",
    "storage",
    "column",
    "spec",
    "expr",
    "format",
    "manifest",
    "catalog",
    "scan",
    "write",
    "commit",
    "change",
    "audit",
    "maintain",
]
PUBLIC_ONLY = ["include", "cli", "python", "examples"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]')


def included_files(source, root):
    """The project's files that `source` includes, with their line numbers."""
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            candidates = (folder / match[1] for folder in (source.parent, root / "include", root / "src"))
            if found := next((path for path in candidates if path.is_file()), None):
                yield number, found.resolve().relative_to(root)


def may_include(source, header):
    if header.parts[0] == "include":
        return True
    if source.parts[0] != "src" or header.parts[0] != "src":
        return source.parts[0] == header.parts[0]
    return header.parts[1] in LAYERS[: LAYERS.index(source.parts[1]) + 1]


def violations(root):
    for folder in ["src", *PUBLIC_ONLY]:
        for path in sorted((root / folder).rglob("*.[ch]")):
            source = path.relative_to(root)
            if folder == "src" and source.parts[1] not in LAYERS:
                yield f"{source}: its folder is not one of the layers"
                continue
            for number, header in included_files(path, root):
                if not may_include(source, header):
                    yield f"{source}:{number}: may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(ROOT)) or None)
