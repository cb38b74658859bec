"""Running the programs in `examples/` as a reader would."""

import subprocess
import sys
import tempfile
from pathlib import Path

from support.samples import output_of

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(name):
    """What `examples/NAME` prints. It must succeed, and leave nothing in the folder that it starts in."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, EXAMPLES / name]
        output = output_of(subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True))
        assert not list(Path(folder).iterdir())
    return output
