"""doctor, verify and maintain."""

import json

from support import ailments
from support.samples import files_of, local_path


def test_doctor_prints_findings_with_their_commands(command, catalog):
    ailments.small_files(catalog)

    said = command.run("doctor", "db.t", "-w", "warehouse")
    message, advice, _, total = said.splitlines()[-4:]
    assert message == "small_files: 6 small data files would fit in about 1."
    assert advice == "    bergy compact db.t --warehouse warehouse"
    assert total.startswith("db.t: 1 finding in 6 data files")
    assert command.run("doctor", "db.t", "-w", "warehouse", "--strict", status=3) == said
    (finding,) = command.json("doctor", "db.t")["findings"]
    assert finding["figures"]["data_files"] == 6

    command.run(*finding["command"].split()[1:])
    assert command.json("doctor", "db.t", "--strict")["findings"] == []


def test_verify_fails_its_check_on_a_problem(command, catalog):
    table = ailments.small_files(catalog)
    assert command.run("verify", "warehouse/db/t", "--deep").endswith(
        "0 problems in 6 data files, 0 delete files, 6 manifests and 6 snapshots; decoded 36 rows\n"
    )
    assert command.json("verify", "db.t", "--snapshot", table.snapshots()[1].snapshot_id)["data_files"] == 2

    lost = files_of(table, "*.parquet").pop()
    lost.unlink()

    assert f"{lost}: it is missing\n" in command.run("verify", "db.t", status=3)
    (problem,) = json.loads(command.run("verify", "db.t", "--json", status=3))["problems"]
    assert local_path(problem["file"]) == lost
    assert "no snapshot 1" in command.fails("verify", "db.t", "--snapshot", 1, "--json")


def test_maintain_says_only_what_it_did(command, catalog):
    ailments.small_files(catalog)
    assert "db.t rewrite_data_files: would remove 6 data files" in command.run("maintain", "db", "--dry-run")

    (line,) = command.run("maintain", "db.t", "--yes").splitlines()

    assert line.startswith("db.t rewrite_data_files: removed 6 data files")
    assert command.run("maintain", "db", "--yes") == "db: nothing to do\n"
    assert [step["outcome"] for step in command.json("maintain", "db.t", "--yes")["steps"]] == [
        "unneeded"
    ] * 6


def test_maintain_is_silent_for_cron_until_a_table_fails(command, catalog):
    broken = ailments.small_files(catalog, "db.a", {"gc.enabled": False})
    assert command.run("maintain", "db", "--quiet", "--dry-run") + command.stderr == ""
    files_of(broken, "*.parquet").pop().unlink()
    later = ailments.small_files(catalog, "db.inner.b")

    failure, total = command.fails("maintain", "db", "--yes", "-q").splitlines()

    assert failure.startswith("db.a rewrite_data_files: failed: ")
    assert total == "bergy: cannot maintain 1 table"
    assert ailments.findings(later) == []
    steps = json.loads(command.run("maintain", "db", "--yes", "--json", status=1))["steps"]
    assert [step["outcome"] for step in steps[:4]] == ["skipped", "unneeded", "failed", "unneeded"]


def test_maintain_tells_namespaces_from_folders_and_mistakes(command, catalog):
    (command.folder / "db").mkdir()
    assert command.json("maintain", "db", "--yes")["steps"] == []
    catalog.create_namespace("db.inner")
    assert command.run("maintain", "db.inner", "--yes") == "db.inner: nothing to do\n"
    for name in ("nowhere", "db.nothing"):
        assert f"no table or namespace {name}" in command.fails("maintain", name, "--yes")
