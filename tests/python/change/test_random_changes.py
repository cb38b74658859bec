"""Random changes, races and evolution, against a model. BERGY_SEEDS=3-99 plays other seeds."""

from random import Random

import pytest

from support.model import ModelledTable
from support.random_tables import MODES, mode_properties, seeds


@pytest.mark.parametrize("seed", seeds(usual="0-3"))
@pytest.mark.parametrize(("version", "mode"), MODES)
def test_every_snapshot_equals_the_model(catalog, version, mode, seed):
    random = Random(f"{version} {mode} {seed}")
    first_version = random.randint(1, version) if seed % 2 else version
    granularity = {"write.delete.granularity": random.choice(["file", "partition"])}
    model = ModelledTable(catalog, "db.t", random, mode_properties(first_version, mode) | granularity)
    try:
        model.play(12)
        model.upgrade(version)
        model.play(20)
        model.check_the_past()
    except Exception:
        print(*model.log, sep="\n")
        raise
