"""SQL over a catalog. Each table's name is replaced by that of a view of the table's present version."""

from __future__ import annotations

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from bergy import _arrow
from bergy._duckdb._tokens import TableName, Token, table_names, tokenize
from bergy._duckdb._views import connect, quote, register
from bergy.exceptions import NoSuchNamespaceError, NoSuchTableError
from bergy.typedef import Identifier

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

    from bergy.catalog import Catalog
    from bergy.table import Table

_Parameters = Sequence[Any] | Mapping[str, Any]

_variable_numbers = itertools.count()


def _spelled_like(part: str, identifiers: Iterable[Identifier]) -> Identifier | None:
    fitting = [found for found in identifiers if found[-1].lower() == part.lower()]
    exact = [found for found in fitting if found[-1] == part]
    if len(exact or fitting) > 1:
        listed = " and ".join(sorted(".".join(found) for found in fitting))
        raise ValueError(f"the name {part} fits both {listed}; spell it exactly")
    return next(iter(exact or fitting), None)


def _find_table(catalog: Catalog, parts: Identifier) -> Table | None:
    """In any case, as DuckDB takes names, though the exact spelling wins."""
    with suppress(NoSuchTableError, NoSuchNamespaceError):
        return catalog.load_table(parts)

    namespace: Identifier | None = ()
    for part in parts[:-1]:
        if (namespace := _spelled_like(part, catalog.list_namespaces(namespace or ()))) is None:
            return None
    name = _spelled_like(parts[-1], catalog.list_tables(namespace or ()))
    return None if name is None else catalog.load_table(name)


def _make_view(table: Table, connection: DuckDBPyConnection) -> str:
    """Named for the version, so that a later query leaves the relation of an earlier one as it was."""
    version = hashlib.sha256(table.metadata_location.encode()).hexdigest()[:16]
    name = f"{'.'.join(table.name())}@{version}"
    register(table.scan(), name, connection, shares_plan=False)
    return quote(name)


def _load_tables(catalog: Catalog, names: list[TableName]) -> dict[Identifier, Table]:
    """One version of each table, however it is spelled."""
    versions: dict[Identifier, Table] = {}
    tables = {}
    for parts in dict.fromkeys(name.token.parts for name in names):
        if (table := _find_table(catalog, parts)) is not None:
            tables[parts] = versions.setdefault(table.name(), table)
    return tables


def _lower(parts: Identifier) -> Identifier:
    return tuple(part.lower() for part in parts)


def _replace_tables(
    tokens: list[Token],
    names: list[TableName],
    tables: dict[Identifier, Table],
    connection: DuckDBPyConnection,
) -> dict[Token, str]:
    distinct = {table.name(): table for table in tables.values()}
    views = {name: _make_view(table, connection) for name, table in distinct.items()}
    unnamed = {_lower(name.token.parts) for name in names if name.needs_alias and name.token.parts in tables}
    uses = Counter(parts[-1] for parts in unnamed)
    aliases = {parts: quote(parts[-1] if uses[parts[-1]] == 1 else ".".join(parts)) for parts in unnamed}

    # A column may carry its table's whole name, as in shop.orders.id.
    replacements = {}
    for token in (token for token in tokens if token.kind == "name" and "." in token.text):
        for parts, alias in sorted(aliases.items(), key=lambda item: len(item[0])):
            is_star = token.parts[len(parts) :] == ()
            if _lower(token.parts[: len(parts)]) == parts and (not is_star or _precedes_dot(token, tokens)):
                replacements[token] = ".".join([alias, *map(quote, token.parts[len(parts) :])])

    for token, needs_alias in names:
        replacements.pop(token, None)
        if token.parts in tables:
            alias = f" AS {aliases[_lower(token.parts)]}" if needs_alias else ""
            replacements[token] = views[tables[token.parts].name()] + alias
    return replacements


def _precedes_dot(token: Token, tokens: list[Token]) -> bool:
    following = tokens.index(token) + 1
    return following < len(tokens) and tokens[following].text == "."


def _constant(value: Any, connection: DuckDBPyConnection) -> str:
    # As a literal, text can stand for a date or a number, as it can in a parameter.
    if isinstance(value, str) and "\0" not in value:
        return "('" + value.replace("'", "''") + "')"
    name = f"bergy_parameter_{next(_variable_numbers)}"
    connection.execute(f"SET VARIABLE {name} = ?", [value])
    return f"getvariable('{name}')"


def _replace_parameters(
    tokens: list[Token], params: _Parameters, connection: DuckDBPyConnection
) -> dict[Token, str] | None:
    """Given parameters, DuckDB would run the query at once and keep its rows. None if they do not fit."""
    pairs = params.items() if isinstance(params, Mapping) else enumerate(params, 1)
    values = {str(key).lower(): value for key, value in pairs}
    keys = {}
    highest = 0
    for token in (token for token in tokens if token.kind == "parameter"):
        keys[token] = key = token.word[1:] or str(highest + 1)
        highest = max(highest, int(key)) if key.isdecimal() else highest
    if set(keys.values()) != set(values):
        return None
    constants = {key: _constant(value, connection) for key, value in values.items()}
    return {token: constants[key] for token, key in keys.items()}


def _rewrite(query: str, replacements: dict[Token, str]) -> str:
    pieces: list[str] = []
    position = 0
    for token in sorted(replacements, key=lambda token: token.start):
        pieces += (query[position : token.start], f" {replacements[token]}")
        position = token.start + len(token.text)
    return "".join(pieces) + query[position:]


def run_sql(
    catalog: Catalog, query: str, params: _Parameters | None, connection: DuckDBPyConnection | None
) -> DuckDBPyRelation:
    connection = connect(connection)
    tokens = tokenize(query)
    names = list(table_names(tokens))
    tables = _load_tables(catalog, names)
    replacements = _replace_tables(tokens, names, tables, connection)
    if params and (constants := _replace_parameters(tokens, params, connection)) is not None:
        replacements |= constants
        params = None

    duckdb = _arrow.require("duckdb")
    try:
        return connection.sql(_rewrite(query, replacements), params=params)
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        # A name that the catalog lacks may have been the connection's own.
        complaint = str(error).partition("\n")[0]
        for parts in (name.token.parts for name in names if name.token.parts not in tables):
            if "does not exist" in complaint and (parts[-1] in complaint or f'"{parts[0]}"' in complaint):
                raise NoSuchTableError(f"Table does not exist: {'.'.join(parts)}") from error
        raise
