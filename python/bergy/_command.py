"""What the commands that come with this package share.

`bergy NAME` has checked the usage before it runs `bergy-NAME`; see cli/external.c.
"""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from bergy.catalog import Catalog, connect, load_catalog
from bergy.exceptions import AuditFailedError, CommitFailedException, CommitStateUnknownException

_FAILED = 1
_EXIT_STATUSES = {AuditFailedError: 3, CommitFailedException: 4, CommitStateUnknownException: 5}


def make_parser(name: str) -> argparse.ArgumentParser:
    """With the global options."""
    parser = argparse.ArgumentParser(f"bergy-{name}", description=f"See `bergy {name} --help`.")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("-w", "--warehouse")
    choice.add_argument("--catalog")
    parser.add_argument("--json", action="store_true")
    return parser


def open_catalog(options: argparse.Namespace) -> Catalog:
    if options.warehouse is not None:
        return connect(Path(options.warehouse))
    return connect() if options.catalog is None else load_catalog(options.catalog)


def run(work: Callable[[], None]) -> int:
    """Reports a failure as `bergy` does, and gives the exit status."""
    try:
        work()
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
    except KeyboardInterrupt:
        print("bergy: cancelled", file=sys.stderr)
        return _FAILED
    except Exception as error:
        print(f"bergy: {error}", file=sys.stderr)
        return next((status for kind, status in _EXIT_STATUSES.items() if isinstance(error, kind)), _FAILED)
    return 0
