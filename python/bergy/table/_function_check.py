"""A user's function of a scan, as a check that the library can call."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from bergy import _arrow, _native, checks
from bergy.checks import CheckResult
from bergy.table._scan import DataScan


def _judge(name: str, answer: Any) -> CheckResult:
    """What could mean either outcome, such as a number, is refused."""
    if isinstance(answer, CheckResult):
        return answer
    if answer is None:
        return CheckResult(name, True)

    if _arrow.is_instance(answer, "pyarrow", "BooleanScalar"):
        answer = answer.as_py() is True
    if isinstance(answer, bool) or _arrow.is_instance(answer, "numpy", "bool_"):
        return CheckResult(name, bool(answer), message="" if answer else "it returned False")

    if hasattr(answer, "__arrow_c_stream__") or _arrow.is_instance(answer, "pandas", "DataFrame"):
        found = checks.holds("false")(answer)
        message = f"it returned {found.count} offending row{'' if found.count == 1 else 's'}"
        return dataclasses.replace(found, name=name, message="" if found else message)
    raise TypeError(
        f"check {name} returned {type(answer).__name__}, not None, a bool, a CheckResult or offending rows"
    )


class FunctionCheck:
    """Only a status crosses the library, so the last result or exception is kept here."""

    def __init__(self, function: Callable[[DataScan], Any]) -> None:
        if not callable(function):
            raise TypeError(f"expected a check, or a function of a scan; got {type(function).__name__}")
        self._function = function
        self._name = getattr(function, "__name__", None) or repr(function)
        self.result = CheckResult(self._name, False)
        self.exception: BaseException | None = None

    def compile(self, make_scan: Callable[[], DataScan]) -> _native.Check:
        def run() -> bool | None:
            try:
                self.result = _judge(self._name, self._function(make_scan()))
            except AssertionError as failure:
                self.result = CheckResult(self._name, False, message=str(failure) or "an assertion failed")
            except BaseException as exception:
                self.exception = exception
                return None
            return bool(self.result.passed)

        return checks._create(checks._FUNCTION, self._name, function=run)
