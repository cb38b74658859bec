"""Pipelines on a catalog that commits one table at a time."""

import pytest

from bergy.catalog import load_catalog
from support.pipelines import copier, ids_in, numbers
from support.shared_catalogs import fresh_name


def test_several_outputs_need_the_option_to_go_one_by_one(glue_server, tmp_path):
    catalog, space = load_catalog("default", **glue_server, warehouse=f"file://{tmp_path}"), fresh_name()
    catalog.write(f"{space}.source", numbers(1))
    with pytest.raises(NotImplementedError, match="atomic=False"):
        copier(catalog, space, outputs="ab").run()

    pipe = copier(catalog, space, outputs="ab", incremental=True, atomic=False)
    pipe.run()
    catalog.write(f"{space}.source", numbers(2))
    pipe.run(resume=pipe.run().id)
    assert ids_in(catalog, f"{space}.a") == ids_in(catalog, f"{space}.b") == [1, 2]
