"""A table beside a model of it in plain Python, and random changes that are made to both."""

import copy
import itertools
import warnings
from collections.abc import Callable
from typing import NamedTuple

from bergy import types
from bergy.exceptions import CommitFailedException
from bergy.schema import Schema
from bergy.transforms import parse_transform
from support.filters import value_at
from support.random_tables import (
    FLOATING,
    leaves,
    random_field,
    random_filter,
    random_properties,
    random_spec,
    transforms_of,
)
from support.rows import by_id, comparable, random_column, random_rows, to_arrow
from support.samples import files_of

ROW_ID, SEQUENCE = LINEAGE = ("_row_id", "_last_updated_sequence_number")
# In place of a value of row lineage that the next commit must make up.
FRESH = "fresh"


class Change(NamedTuple):
    make: Callable  # on a table or a transaction
    follow: Callable  # from the model's rows before, to those after


def values_of(row):
    return {name: value for name, value in row.items() if name not in LINEAGE}


def as_new(rows):
    return [row | {ROW_ID: FRESH, SEQUENCE: FRESH} for row in rows]


def with_value(row, path, value, schema):
    """A null struct on the way becomes one of nulls."""
    row = copy.deepcopy(row)
    *parents, name = path.split(".")
    holder = row
    for depth, parent in enumerate(parents):
        members = schema.find_field(".".join(parents[: depth + 1])).field_type.fields
        holder[parent] = holder[parent] or dict.fromkeys(member.name for member in members)
        holder = holder[parent]
    holder[name] = value
    return row


class ModelledTable:
    """`rows` has each branch's rows, and `past` each snapshot's."""

    def __init__(self, catalog, name, random, properties):
        self.catalog = catalog
        self.random = random
        self.log = []
        self._ids = itertools.count()
        self._names = (f"n{number}" for number in itertools.count())
        self._used_row_ids = set()
        self._is_racing = False

        field_ids = itertools.count(2)
        columns = [random_field(random, field_ids, depth=1) for _ in range(random.randint(2, 4))]
        schema = Schema(types.NestedField(1, "id", "long", required=True), *columns)
        properties = random_properties(schema, random) | properties | {"commit.retry.min-wait-ms": 1}
        self.table = catalog.create_table(
            name, schema, partition_spec=random_spec(schema, random), properties=properties
        )
        self.branch = "main"
        self.rows = {"main": []}
        self.past = {}

    @property
    def schema(self):
        return self.table.schema()

    def _present(self):
        return self.rows.get(self.branch, self.rows["main"])

    def _partition_fields(self):
        return [field for field in self.table.spec().fields if str(field.transform) != "void"]

    def _new_rows(self):
        sources = {field.source_id for field in self.table.spec().fields}
        rows = random_rows(self.schema, self.random.choice([0, 1, 8, 40, 40, 150]), self.random, sources)
        return [row | {"id": next(self._ids)} for row in rows]

    def _filter(self):
        row_filter = random_filter(self.schema, self._present(), self.random, depth=1)
        self.log.append(f"  where {row_filter}")
        return row_filter

    # Changes to rows.

    def append(self):
        new = self._new_rows()
        return Change(
            lambda table: table.append(to_arrow(self.schema, new), branch=self.branch),
            lambda rows: rows + as_new(new),
        )

    def delete(self):
        where = self._filter()
        return Change(
            lambda table: table.delete(where.expression(), branch=self.branch),
            lambda rows: [row for row in rows if not where.evaluate(row)],
        )

    def overwrite(self):
        where, new = self._filter(), self._new_rows()
        return Change(
            lambda table: table.overwrite(to_arrow(self.schema, new), where.expression(), branch=self.branch),
            lambda rows: [row for row in rows if not where.evaluate(row)] + as_new(new),
        )

    def _partitions(self, rows):
        """As an append would choose them, which other tests compare with Java."""
        name = f"db.{next(self._names)}_{self.table.name()[-1]}"
        scratch = self.catalog.create_table(name, self.schema, partition_spec=self.table.spec())
        scratch.append(to_arrow(self.schema, [values_of(row) for row in rows]))
        tasks = {task.file.file_path: number for number, task in enumerate(scratch.scan().plan_files())}
        found = scratch.scan(selected_fields=("id", "_file")).to_arrow().to_pylist()
        return {row["id"]: tasks[row["_file"]] for row in found}

    def overwrite_partitions(self):
        if not self._partition_fields():
            return self.overwrite()
        new = self._new_rows()[:5]

        def follow(rows):
            partitions = self._partitions(rows + new)
            replaced = {partitions[row["id"]] for row in new}
            return [row for row in rows if partitions[row["id"]] not in replaced] + as_new(new)

        return Change(
            lambda table: table.dynamic_partition_overwrite(to_arrow(self.schema, new), branch=self.branch),
            follow,
        )

    def update(self):
        where, schema = self._filter(), self.schema
        choices = {field.name: field for field in schema.fields if field.name != "id"}
        for path, field in leaves(schema.fields).items():
            if "." in path and all(
                member.optional for member in choices[path.split(".")[0]].field_type.fields
            ):
                choices[path] = field
        path, field = self.random.choice(list(choices.items()))
        value = random_column(field, 1, self.random)[0]
        given = (
            value if field.field_type.is_primitive else to_arrow(Schema(field), [{field.name: value}])[0][0]
        )
        self.log.append(f"  set {path} = {value!r}")
        return Change(
            lambda table: table.update({path: given}, where.expression(), branch=self.branch),
            lambda rows: [
                with_value(row, path, value, schema) | {SEQUENCE: FRESH} if where.evaluate(row) else row
                for row in rows
            ],
        )

    def _upserted_rows(self, keys):
        """New rows, some that are there already, and some with only the key of one that is."""
        new = self._new_rows()
        old = self.random.sample(self._present(), min(len(self._present()), len(new) * 2 // 3))
        whole_keys = {key.split(".")[0] for key in keys}
        for place, row in enumerate(old):
            kept = values_of(row) if place % 3 == 0 else {name: row[name] for name in whole_keys}
            new[place] = new[place] | kept
        self.random.shuffle(new)
        return new

    def _keys(self, refused=()):
        others = [
            path
            for path, field in leaves(self.schema.fields).items()
            if not isinstance(field.field_type, refused)
        ]
        # Of changes that do not see each other, one could alter the other half of a key, and so double an id.
        return ["id"] if self._is_racing else list({"id": None, self.random.choice(others): None})

    def upsert(self):
        keys = self._keys()
        new = self._upserted_rows(keys)
        updates, inserts = self.random.choice([(True, True)] * 3 + [(True, False), (False, True)])
        self.log.append(f"  by {keys}, updates {updates}, inserts {inserts}")

        def key_of(row):
            return repr(comparable([value_at(row, key) for key in keys]))

        def follow(rows):
            unmatched = {key_of(row): row for row in new}
            after = []
            for row in rows:
                given = unmatched.pop(key_of(row), None)
                differs = given is not None and comparable(given) != comparable(values_of(row))
                after.append(given | {ROW_ID: row[ROW_ID], SEQUENCE: FRESH} if differs and updates else row)
            return after + (as_new(unmatched.values()) if inserts else [])

        return Change(
            lambda table: table.upsert(
                to_arrow(self.schema, new), keys, updates, inserts, branch=self.branch
            ),
            follow,
        )

    def upsert_blindly(self):
        if self.table.format_version == 1:
            return self.upsert()
        keys = self._keys(refused=FLOATING)
        new = self._upserted_rows(keys)
        replaced = [[value_at(row, key) for key in keys] for row in new]
        return Change(
            lambda table: table.upsert(
                to_arrow(self.schema, new), keys, branch=self.branch, equality_deletes=True
            ),
            lambda rows: (
                [row for row in rows if [value_at(row, key) for key in keys] not in replaced] + as_new(new)
            ),
        )

    def _random_change(self):
        kinds = [self.append, self.delete, self.overwrite, self.overwrite_partitions, self.update]
        kind = self.random.choice([*kinds, self.append, self.upsert, self.upsert, self.upsert_blindly])
        self.log.append(f"{kind.__name__} on {self.branch}")
        return kind()

    # Steps, each of which commits.

    def change_rows(self):
        self._commit(self._random_change())

    def _commit(self, change):
        before = self.table.last_sequence_number
        change.make(self.table)
        self._settle(change.follow(self._present()), before)

    def race(self):
        """Another writer commits while a transaction is open. That must fail, or act as if it came second."""
        self._is_racing = True
        changes = [self._random_change() for _ in range(self.random.randint(1, 3))]
        files_before = files_of(self.table)
        transaction = self.catalog.load_table(self.table.name()).transaction()
        for change in changes:
            change.make(transaction)
        staged_files = files_of(self.table) - files_before

        self._is_racing = False
        self.log.append("meanwhile")
        self.change_rows()
        before = self.table.last_sequence_number
        try:
            transaction.commit_transaction()
        except CommitFailedException as error:
            self.log.append(str(error))
            assert not staged_files & files_of(self.table)
            changes = []
        self.table.refresh()
        rows = self._present()
        for change in changes:
            rows = change.follow(rows)
        self._settle(rows, before)

    def _reshape(self, reshape):
        self.rows = {branch: [reshape(dict(row)) for row in rows] for branch, rows in self.rows.items()}

    def evolve_schema(self):
        name = next(self._names)
        in_use = {field.source_id for spec in self.table.specs().values() for field in spec.fields}
        in_use |= {field.source_id for field in self.table.sort_order().fields}
        field = self.random.choice(self.schema.fields[1:])
        is_free = (
            field.field_type.is_primitive and field.field_id not in in_use and len(self.schema.fields) > 2
        )
        deed = self.random.choice(["add", "rename", *["drop"] * is_free])
        self.log.append(f"{deed} {field.name} {name}")
        with self.table.update_schema() as update:
            if deed == "add":
                update.add_column(name, types.IntegerType())
                self._reshape(lambda row: row | {name: None})
            elif deed == "rename":
                update.rename_column(field.name, name)
                self._reshape(lambda row: row.__setitem__(name, row.pop(field.name)) or row)
            else:
                update.delete_column(field.name)
                self._reshape(lambda row: {key: value for key, value in row.items() if key != field.name})

    def _random_term(self):
        path, field = self.random.choice(list(leaves(self.schema.fields).items()))
        transform = "bucket[3]" if path == "id" else self.random.choice(transforms_of(field.field_type))
        self.log.append(f"  {transform} of {path}")
        return path, field, parse_transform(transform)

    def evolve_spec(self):
        self.log.append("evolve spec")
        live = self._partition_fields()
        path, field, transform = self._random_term()
        with self.table.update_spec() as update:
            if len(live) > 1 or any(old.source_id == field.field_id for old in live):
                update.remove_field(self.random.choice(live).name)
            else:
                update.add_field(path, transform, next(self._names))

    def sort(self):
        self.log.append("sort")
        path, _, transform = self._random_term()
        with self.table.update_sort_order() as update:
            self.random.choice([update.asc, update.desc])(path, transform)

    def upgrade(self, version):
        self.log.append(f"upgrade to {version}")
        with self.table.transaction() as transaction:
            transaction.upgrade_table_version(version)

    def switch_branch(self):
        self.branch = self.random.choice(["main", "main", "side"])

    def steps(self):
        rare = [self.evolve_schema, self.evolve_spec, self.sort, self.switch_branch]
        return [*[self.change_rows] * 8, *[self.race] * 3, *rare]

    def play(self, count):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Delete operation did not match")
            for _ in range(count):
                self.random.choice(self.steps())()

    # Comparing.

    def _learn_lineage(self, expected, found, last_sequence_number):
        """Fills in what the commit made up, which must be new."""
        for row in expected:
            stored = found[row["id"]]
            if row[ROW_ID] in (FRESH, None) and stored[ROW_ID] is not None:
                assert stored[ROW_ID] not in self._used_row_ids
                self._used_row_ids.add(stored[ROW_ID])
                row[ROW_ID] = stored[ROW_ID]
                row[SEQUENCE] = row[SEQUENCE] or stored[SEQUENCE]
            if row[SEQUENCE] == FRESH and self.table.format_version > 2:
                assert stored[SEQUENCE] > last_sequence_number
                row[SEQUENCE] = stored[SEQUENCE]
            if self.table.format_version < 3:
                row[ROW_ID] = row[SEQUENCE] = None

    def _settle(self, rows, last_sequence_number):
        head = self.table.snapshot_by_name(self.branch)
        if head is None:
            assert by_id(rows) == by_id(self._present())
            return
        found = self.table.scan(selected_fields=("*", *LINEAGE), ref=self.branch).to_arrow().to_pylist()
        rows = [dict(row) for row in rows]
        assert by_id(list(map(values_of, found))) == by_id(list(map(values_of, rows)))
        self._learn_lineage(rows, {row["id"]: row for row in found}, last_sequence_number)
        assert by_id(found) == by_id(rows)

        self.rows[self.branch] = rows
        if head.snapshot_id not in self.past:
            self.past[head.snapshot_id] = rows
            self._check_totals(head)

    def _check_totals(self, snapshot):
        files = self.table.inspect.files(snapshot.snapshot_id).select(["content", "record_count"]).to_pylist()
        counts = [
            [file["record_count"] for file in files if file["content"] == content] for content in range(3)
        ]
        names = ["records", "position-deletes", "equality-deletes", "data-files", "delete-files"]
        assert [int(snapshot.summary[f"total-{name}"]) for name in names] == [
            *map(sum, counts),
            len(counts[0]),
            len(counts[1] + counts[2]),
        ]

    def check_the_past(self):
        for snapshot_id, rows in self.past.items():
            scan = self.table.scan(selected_fields=("*", *LINEAGE), snapshot_id=snapshot_id)
            assert by_id(scan.to_arrow()) == by_id(rows), snapshot_id
