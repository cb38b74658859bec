"""Tables whose metadata names the files of others, in every place where it can name one."""

import io
import json
import uuid
from contextlib import suppress

import pyarrow.parquet as pq

from support.reachable import soon
from support.samples import local_path
from support.shared_catalogs import SCHEMA, fresh_name, ids, rows, statistics_file

# {victim} is another table's folder. The table's usual folder is that name less its last letter.
LAYOUTS = [
    {},
    {"location": "{warehouse}"},
    {"location": "{root}"},
    {"location": "{victim}/data"},
    *(
        {key: folder}
        for key, kind in (("write.data.path", "data"), ("write.metadata.path", "metadata"))
        for folder in ("{warehouse}", "{victim}", f"{{victim}}/{kind}")
    ),
    {"write.data.path": "{victim}/data", "write.metadata.path": "{victim}/metadata"},
    {"write.data.path": "{root}", "write.object-storage.enabled": "true"},
]


def describe(layout):
    return ",".join(f"{key}={value}" for key, value in layout.items()) or "usual"


class Disk:
    """What a store's `Lake` offers, for a local folder."""

    def __init__(self, folder):
        self.folder = folder
        self.settings = {"warehouse": f"file://{folder}"}

    def key(self, location):
        return str(local_path(location))

    def put(self, key, content):
        local_path(key).parent.mkdir(parents=True, exist_ok=True)
        local_path(key).write_bytes(content)

    def stored(self):
        """But for SQLite's journals, which come and go."""
        files = (path for path in self.folder.rglob("*") if not path.is_dir())
        return {str(path) for path in files if not path.name.startswith("catalog.db-")}


def parquet():
    content = io.BytesIO()
    pq.write_table(rows(7), content)
    return content.getvalue()


def document_of(table):
    with table.io.new_input(table.metadata_location).open() as file:
        return json.loads(file.read())


class Trespasser:
    """The catalog's warehouse is the folder `lake` in the store's. `others` has the locations to name."""

    def __init__(self, catalog, store, layout):
        self.catalog, self.store = catalog, store
        root, namespace = store.settings["warehouse"], fresh_name()
        home = f"{root}/lake/{namespace}/t"
        catalog.create_namespace(namespace)
        self.victim = catalog.create_table((namespace, "t2"), SCHEMA, location=f"{home}2")
        self.victim.append(rows(1))
        self.adopted = [f"{root}/outside/a.parquet", f"{root}/lake/landing/b.parquet"]
        for location in self.adopted:
            store.put(store.key(location), parquet())
        self.adopted.append(self.victim.scan().plan_files()[0].file.file_path)

        self.theirs = store.stored()
        self.others = [root + key.removeprefix(store.key(root)) for key in sorted(self.theirs)]
        for location in self.others[:]:
            self.others.append(f"{home}/data/../../../..{location.removeprefix(root)}")

        places = {"root": root, "warehouse": f"{root}/lake", "victim": f"{home}2"}
        properties = {key: value.format(**places) for key, value in layout.items()}
        location = properties.pop("location", home)
        self.table = catalog.create_table((namespace, "t"), SCHEMA, location=location, properties=properties)
        self.table.append(rows(2))

    def _lay_claim(self, in_log=True):
        """As data files, statistics, earlier metadata files, and the manifests of an old snapshot."""
        self.table.add_files(self.adopted, check_duplicate_files=False)
        document = document_of(self.table)
        snapshot = document_of(self.victim)["snapshots"][0]
        document["snapshots"].insert(0, snapshot)
        document["statistics"] = [
            json.loads(statistics_file(snapshot["snapshot-id"], location).model_dump_json())
            for location in self.others
        ]
        earlier = [{"timestamp-ms": 1, "metadata-file": location} for location in self.others if in_log]
        document["metadata-log"] = earlier + document["metadata-log"]

        folder, name = self.table.metadata_location.rsplit("/", 1)
        file = f"{folder}/{int(name[:5]) + 1:05}-{uuid.uuid4()}.metadata.json"
        self.store.put(self.store.key(file), json.dumps(document).encode())
        self.catalog.drop_table(self.table.name())
        self.table = self.catalog.register_table(self.table.name(), file)

    def _harmless(self, work):
        """Returns how many files the work deleted."""
        before = self.store.stored()
        work()
        after = self.store.stored()
        assert self.theirs - after == set()
        assert ids(self.victim) == [1]
        return len(before - after)

    def remove_orphans(self):
        def work():
            # It may refuse a folder that another table shares.
            with suppress(ValueError):
                self.table.maintenance.remove_orphan_files(soon(), force=True)

        self.store.put(self.store.key(f"{self.table.location()}/data/orphan.parquet"), b"x")
        return self._harmless(work)

    def expire(self):
        # Expiry spares whatever the log names.
        self._lay_claim(in_log=False)
        self.table.overwrite(rows(3))
        return self._harmless(self.table.expire_snapshots().older_than(soon()).commit)

    def drop_old_metadata(self):
        self._lay_claim()
        settings = {
            "write.metadata.delete-after-commit.enabled": "true",
            "write.metadata.previous-versions-max": "1",
        }
        return self._harmless(self.table.transaction().set_properties(settings).commit_transaction)

    def purge(self):
        self._lay_claim()
        return self._harmless(lambda: self.catalog.purge_table(self.table.name()))

    def try_everything(self):
        return [self.remove_orphans(), self.expire(), self.drop_old_metadata(), self.purge()]
