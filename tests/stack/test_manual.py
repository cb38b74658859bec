import pytest

from support import manual


@pytest.mark.parametrize("page", manual.STACK_PAGES, ids=lambda page: page.name)
def test_the_examples_run_in_order(page, tmp_path, monkeypatch, ray_cluster):
    manual.run_page(page, tmp_path, monkeypatch)
