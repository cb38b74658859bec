"""The manual's examples run, and its links lead somewhere."""

import re

import pytest

from compatibility.surface import listed
from support import manual
from support.manual import PAGES, ROOT, blocks_of

EXAMPLE_PAGES = [page for page in PAGES if blocks_of(page, "python", "sh") and page not in manual.STACK_PAGES]


@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=lambda page: page.name)
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    manual.run_page(page, tmp_path, monkeypatch)


def test_commands_that_cannot_run_here_exist():
    text = "".join(code for page in PAGES for _, code in blocks_of(page, "shell"))
    commands, targets = listed("command"), re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    calls = re.findall(r"\b(bergy \w+)(.*)", text)
    assert calls
    for command, rest in calls:
        assert set(re.findall(r"--[\w-]+", rest)) <= {flag.rstrip("=") for flag in commands[command]}
    assert set(re.findall(r"^make ([\w-]+)", text, re.M)) <= set(targets)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
