"""Each fuzz target takes the inputs that fuzzing starts from, so neither can rot between two soaks."""

import subprocess
from pathlib import Path

import pytest

from fuzz.run import TARGETS, write_seeds

REPLAY = Path(__file__).parents[2] / "build/sanitized/tests/fuzz/fuzz_replay"


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_finds_no_fault_in_its_seeds(tmp_path, target):
    write_seeds(target, tmp_path / "seeds")
    command = [REPLAY, target, *sorted((tmp_path / "seeds").iterdir())]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stderr[-5000:]
