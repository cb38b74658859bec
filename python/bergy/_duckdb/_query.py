"""SQL over a catalog. Each table's name is replaced by that of a view of the table's present version."""

from __future__ import annotations

import hashlib
import itertools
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


def _qualifies(token: Token, table: Identifier, tokens: list[Token]) -> bool:
    """Whether the token is a column that carries this name of its table, or the name before `.*`."""
    parts = _lower(token.parts)
    return parts[: len(table)] == table and (len(parts) > len(table) or _precedes_dot(token, tokens))


def _alias_of(table: Identifier, names: list[TableName], others: list[Token], tokens: list[Token]) -> str:
    """Its last name, as in DuckDB. Where something else has that too, its whole name if that will do."""
    short = table[-1:]
    twins = {_lower(name.token.parts) for name in names if name.needs_alias} - {table}
    has_twin = any(twin[-1:] == short for twin in twins)
    is_contested = has_twin or any(
        _lower(token.parts) == short and not _precedes_dot(token, tokens) for token in others
    )
    goes_by_whole = any(_qualifies(token, table, tokens) for token in others)
    goes_by_short = any(
        _qualifies(token, short, tokens) and not _qualifies(token, table, tokens) for token in others
    )
    if is_contested and goes_by_whole and goes_by_short:
        raise ValueError(
            f"the query's columns go by both {'.'.join(table)} and {table[-1]}, which also names something "
            f"else; give {'.'.join(table)} an alias"
        )
    needs_whole = is_contested and not goes_by_short and (has_twin or goes_by_whole)
    return quote(".".join(table if needs_whole else short))


def _replace_tables(
    tokens: list[Token],
    names: list[TableName],
    tables: dict[Identifier, Table],
    connection: DuckDBPyConnection,
) -> dict[Token, str]:
    distinct = {table.name(): table for table in tables.values()}
    views = {name: _make_view(table, connection) for name, table in distinct.items()}
    of_tables = {name.token for name in names}
    others = [token for token in tokens if token.kind == "name" and token not in of_tables]
    unnamed = {_lower(name.token.parts) for name in names if name.needs_alias and name.token.parts in tables}
    aliases = {parts: _alias_of(parts, names, others, tokens) for parts in sorted(unnamed, key=len)}

    replacements = {
        token: ".".join([alias, *map(quote, token.parts[len(parts) :])])
        for parts, alias in aliases.items()
        for token in others
        if _qualifies(token, parts, tokens)
    }
    for token, needs_alias in names:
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


def _may_be_a_sort_key(tokens: list[Token]) -> bool:
    """DuckDB refuses a parameter there, but would pass over a constant."""
    after_by = itertools.dropwhile(
        lambda token: token.word != "by", (token for token in tokens if token.word != "(")
    )
    return any(
        token.kind == "parameter" and previous.word in ("by", ",")
        for previous, token in itertools.pairwise(after_by)
    )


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
    if set(keys.values()) != set(values) or _may_be_a_sort_key(tokens):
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
