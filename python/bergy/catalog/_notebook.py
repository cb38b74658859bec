"""A catalog in a notebook. Of its properties it shows only the warehouse, since the others may be secret."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bergy import _html, _native

if TYPE_CHECKING:
    from bergy.catalog import Catalog

# Each namespace costs two requests.
_MOST_NAMESPACES = 20
_MOST_TABLES = 30


def _contents(catalog: Catalog) -> Iterator[tuple[str, str]]:
    pending = deque(catalog.list_namespaces())
    for _ in range(_MOST_NAMESPACES):
        if not pending:
            return
        namespace = pending.popleft()
        names = [name[-1] for name in catalog.list_tables(namespace)]
        if len(names) > _MOST_TABLES:
            names[_MOST_TABLES:] = [f"and {len(names) - _MOST_TABLES:,} more"]
        yield ".".join(namespace), ", ".join(names)
        pending.extendleft(reversed(catalog.list_namespaces(namespace)))
    if pending:
        yield "and more", ""


def catalog_html(catalog: Catalog) -> str:
    warehouse = catalog.properties.get("warehouse")
    facts = [
        ("Type", _native.catalog_type(catalog._handle)),
        ("Warehouse", warehouse and _html.shown_location(warehouse)),
    ]
    try:
        contents = _html.grid(("Namespace", "Tables"), _contents(catalog))
    except Exception as error:
        # One may be allowed to use a catalog, and not to list it.
        contents = _html.facts([("Cannot be listed", error)])
    return _html.titled(f"Catalog {catalog.name}", _html.facts(facts), contents)
