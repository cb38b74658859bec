"""The completion scripts, with Tab pressed in the real shells."""

import os
import re

import pytest

from support.terminal import Terminal

# Each starts with no files of its user, and loads the script.
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], "PS1='> '; source <(bergy completion bash)"),
    "zsh": (["zsh", "-f"], "PS1='> '; autoload compinit; compinit -uD; source <(bergy completion zsh)"),
    "zsh, from a file": (
        ["zsh", "-f"],
        "PS1='> '; bergy completions zsh >_bergy; fpath=($PWD $fpath); autoload compinit; compinit -uD",
    ),
    "fish": (
        ["fish", "--no-config"],
        "set fish_autosuggestion_enabled 0; function fish_prompt; echo '> '; end; "
        "bergy completion fish | source",
    ),
}
COMPLETED = {
    "desc": "describe",
    "--json -w log desc": "--json -w log describe",
    "scan --wh": "scan --where",
    "count --ware": "count --warehouse",
    "tag --max-": "tag --max-ref-age",
    "scan shop.or": "scan shop.orders",
    "-w 'other lake' log sh": "-w 'other lake' log shop.elsewhere",
    "log -w ~/home sh": "log -w ~/home shop.athome",
    "scan shop.od": "scan shop.odd\\ \\$name",
    "ls sh": "ls shop",
    "scan shop.orders --select id,am": "scan shop.orders --select id,amount",
    "scan shop.orders --ref v": "scan shop.orders --ref v1",
    "publish shop.orders wo": "publish shop.orders work",
    "inspect shop.orders snap": "inspect shop.orders snapshots",
    "load shop.orders --mode up": "load shop.orders --mode upsert",
    "scan shop.orders --format=par": "scan shop.orders --format=parquet",
    "load shop.orders in.c": "load shop.orders in.csv",
    "scan shop.orders -o in.c": "scan shop.orders -o in.csv",
    "completion fi": "completion fish",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_tables_columns_and_files(command, shell):
    command.file("id,amount\n1,2\n")
    for name, lake in [
        ("orders", "warehouse"),
        ("odd $name", "warehouse"),
        ("elsewhere", "other lake"),
        ("athome", "home"),
    ]:
        command.run("load", f"shop.{name}", "in.csv", "-w", lake)
    command.run("tag", "shop.orders", "v1")
    command.run("branch", "shop.orders", "work")
    start, set_up = SHELLS[shell]
    variables = {"HOME": command.folder, "PATH": f"{command.program.parent}:{os.environ['PATH']}"}
    variables |= {name: None for name in os.environ if name.startswith("XDG_")}

    completed = {}
    with Terminal(start, command.folder, 200, variables) as terminal:
        terminal.type(f"{set_up}; echo rea''dy\n")
        terminal.wait_for(r"^ready\n>")
        for number, typed in enumerate(COMPLETED):
            # Ctrl-U empties the line.
            terminal.type(f"\x15bergy {typed}\t %{number}%")
            completed[typed] = terminal.wait_for(rf"> bergy (.*?) +%{number}%")[1]
    assert completed == COMPLETED


def test_the_kinds_offered_for_inspect_are_those_that_there_are(command):
    command.run("create", "a.b", "id long")
    kinds = re.search(r"there are: (.*)", command.fails("inspect", "a.b", "?"))[1].split(", ")
    assert command.run("__complete", "inspect", "a.b", "").split() == kinds
