import pytest

from python.cli.conftest import Command


class Loader(Command):
    def types(self, table="a.b"):
        return {column["name"]: column["type"] for column in self.json("describe", table)["columns"]}

    def load(self, content, *options, name="in.csv", table="a.b"):
        """The table's rows afterwards. `note` is what the load said."""
        self.run("load", table, self.file(content, name), *options)
        self.note = self.stderr
        return self.json("scan", table)


@pytest.fixture
def command(tmp_path):
    return Loader(tmp_path)
