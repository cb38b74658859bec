"""Random changes, races, refs and maintenance, against a model. BERGY_SEEDS=4-99 plays other seeds."""

from random import Random

import pytest

from support.maintained_model import MaintainedTable
from support.random_tables import MODES, mode_properties, seeds


@pytest.mark.parametrize("seed", seeds(usual="0-3"))
@pytest.mark.parametrize(("version", "mode"), MODES)
def test_every_snapshot_equals_the_model(catalog, version, mode, seed):
    random = Random(f"{version} {mode} {seed}")
    first_version = random.randint(1, version) if seed % 2 else version
    granularity = {"write.delete.granularity": random.choice(["file", "partition"])}
    model = MaintainedTable(catalog, "db.t", random, mode_properties(first_version, mode) | granularity)
    try:
        model.play(15)
        model.upgrade(version)
        model.play(35)
        model.check_the_past()
        model.maintain()
        model.examine()
        model.expire()
    except Exception:
        print(*model.log, sep="\n")
        raise
