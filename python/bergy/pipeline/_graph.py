"""The steps with every name resolved, in an order to run them in. What is wrong with them shows here."""

from __future__ import annotations

import dataclasses
import difflib
import graphlib
import inspect
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bergy.pipeline import _annotations, _filters, _parameters
from bergy.pipeline._annotations import Form
from bergy.pipeline._definition import Input, Step

_ALL_PARAMETERS = "params"


@dataclass
class Node:
    step: Step  # with its filters bound
    forms: dict[str, Form] = field(default_factory=dict)  # of the arguments that take rows
    needs: list[str] = field(default_factory=list)  # steps
    values: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, bool] = field(default_factory=dict)  # all tables upstream, and whether incremental


def did_you_mean(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), 1)
    return f"; did you mean {close[0]}?" if close else ""


def _merge(sources: dict[str, bool], more: Iterable[tuple[str, bool]]) -> None:
    for table, is_incremental in more:
        sources[table] = sources.get(table, False) or is_incremental


class Graph:
    def __init__(self, steps: Mapping[str, Step], params: Mapping[str, Any]) -> None:
        if not steps:
            raise ValueError("the pipeline has no steps")
        self._steps = steps
        self._used: set[str] = set()
        self._optional: set[str] = set()
        # Steps get what a resume or a replay would give them.
        self.params = _parameters.loads(_parameters.dumps(params))

        nodes = {name: self._resolve(step) for name, step in steps.items()}
        try:
            order = graphlib.TopologicalSorter(
                {name: node.needs for name, node in nodes.items()}
            ).static_order()
            self.nodes = {name: nodes[name] for name in order}
        except graphlib.CycleError as error:
            raise ValueError(f"the steps form a cycle: {' -> '.join(error.args[1])}") from None

        self.outputs = {node.step.output.table: node for node in self.nodes.values() if node.step.output}
        self.sources: dict[str, bool] = {}
        self._trace_sources()

    def warn_of_unused_parameters(self, stacklevel: int) -> None:
        """A misspelt one would leave a default in force."""
        for name in sorted(self.params.keys() - self._used):
            hint = did_you_mean(name, self._optional)
            warnings.warn(f"no step uses the parameter {name}{hint}", stacklevel=stacklevel + 1)

    def _trace_sources(self) -> None:
        for node in self.nodes.values():
            _merge(node.sources, ((given.table, given.incremental) for given in node.step.reads.values()))
            for name in node.needs:
                _merge(node.sources, self.nodes[name].sources.items())
            _merge(self.sources, node.sources.items())
        for table, is_incremental in self.sources.items():
            if is_incremental and not self.keepers_of(table):
                raise ValueError(
                    f"{table} is read incrementally, but reaches no output that could keep its position"
                )

    def keepers_of(self, source: str) -> list[str]:
        """The outputs that are made from the changes of a table."""
        return [table for table, node in self.outputs.items() if node.sources.get(source)]

    def replaces(self, table: str) -> bool:
        """Whether each run overwrites all rows of this output."""
        output = self.outputs[table].step.output
        return output is not None and output.mode == "overwrite" and output.where is None

    def _in_filter(self, step: Step, defaults: Mapping[str, Any], name: str) -> Any:
        self._used.add(name)
        if name not in self.params and name not in defaults:
            raise ValueError(
                f"a filter of step {step.name} needs the parameter {name}{did_you_mean(name, self.params)}"
            )
        return self.params[name] if name in self.params else defaults[name]

    def _bind_filters(self, step: Step, parameters: list[inspect.Parameter]) -> Step:
        defaults = {given.name: given.default for given in parameters if given.default is not given.empty}
        bind = partial(_filters.bind, value_of=partial(self._in_filter, step, defaults))
        reads: dict[str, Input] = {
            name: dataclasses.replace(given, row_filter=bind(given.row_filter))
            for name, given in step.reads.items()
        }
        output = step.output
        if output and output.where is not None:
            output = output._replace(where=bind(output.where))
        checks = tuple(bind(check) if isinstance(check, str) else check for check in step.checks)
        return step._replace(reads=reads, output=output, checks=checks)

    def _resolve_argument(self, node: Node, parameter: inspect.Parameter) -> None:
        step, name = node.step, parameter.name
        if name in step.reads or name in self._steps:
            node.forms[name] = form = _annotations.form_of(
                parameter.annotation, f"{name} of step {step.name}"
            )
            if name not in step.reads:
                node.needs.append(name)
            if name not in step.reads and form == _annotations.SCAN:
                raise TypeError(f"{name} is a step, so step {step.name} cannot take it as a scan")
            if name not in step.reads and name in self.params:
                raise ValueError(f"{name} is both a step and a parameter; rename one")
        elif name in self.params:
            self._used.add(name)
            node.values[name] = _parameters.convert(
                name, self.params[name], _annotations.type_name_of(parameter)
            )
        elif name == _ALL_PARAMETERS:
            self._used.update(self.params)
            node.values[name] = self.params
        elif parameter.default is not parameter.empty:
            self._optional.add(name)
        else:
            raise ValueError(
                f"step {step.name} takes {name}, which is neither a step, nor in its reads, nor a parameter "
                f"of the run{did_you_mean(name, [*self._steps, *step.reads, *self.params])}"
            )

    def _resolve(self, step: Step) -> Node:
        parameters = _annotations.parameters_of(step.function)
        node = Node(self._bind_filters(step, parameters))
        for parameter in parameters:
            if parameter.kind is parameter.POSITIONAL_ONLY:
                raise TypeError(f"step {step.name} must take {parameter.name} by name")
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                self._resolve_argument(node, parameter)

        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        for name in (name for name in step.reads if name not in node.forms):
            if not takes_any:
                raise ValueError(f"step {step.name} reads {name}, but its function has no such parameter")
            node.forms[name] = _annotations.TABLE
        return node
