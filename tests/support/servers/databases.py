"""Private PostgreSQL, MariaDB and MySQL servers."""

import contextlib
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest

from support.servers.certificates import certify
from support.servers.install import from_conda_forge, from_debian, run
from support.servers.process import HOST, accepts, free_port, running

USER = "lake"
PASSWORD = "p@ss/w?rd: +%s3cret"
DATABASE = "lake"


class Database:
    """A server in a folder of its own. `uri` reaches it for Bergy and for SQLAlchemy."""

    scheme = None

    def __init__(self, has_tls=False):
        self._has_tls = has_tls
        self.port = free_port()
        self.uri = self.uri_of(DATABASE)
        self._process = contextlib.ExitStack()

    def uri_of(self, database, port=None, password=PASSWORD):
        return f"{self.scheme}://{USER}:{quote(password, safe='')}@{HOST}:{port or self.port}/{database}"

    def execute(self, *statements, database=DATABASE):
        """The rows of the last one."""
        with self.connect(database) as connection:
            results = [connection.exec_driver_sql(statement) for statement in statements]
            return results[-1].all() if results[-1].returns_rows else None

    def connect(self, database):
        import sqlalchemy

        options = {"isolation_level": "AUTOCOMMIT", "poolclass": sqlalchemy.NullPool}
        return sqlalchemy.create_engine(self.uri_of(database), **options).connect()

    def _account(self):
        """Options for subprocess, since the server refuses to run as root."""
        nobody = pwd.getpwnam("nobody")
        return (
            {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
        )

    def restart(self):
        self._process.close()
        self._process.enter_context(running(self.command, self.folder, self._is_ready, **self._account()))

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="bergy-database-"))
        try:
            self.authority = certify(self.folder / "tls") if self._has_tls else None
            if account := self._account():
                for path in (self.folder, *self.folder.rglob("*")):
                    os.chown(path, account["user"], account["group"])
            self.command = self._install()
            if self._has_tls:
                self.command += self._tls_options(self.authority, self.folder / "tls" / "private.key")
            self.restart()
            self._create_database()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.close()
        shutil.rmtree(self.folder)


class PostgreSQL(Database):
    scheme = "postgresql+psycopg2"

    def _tls_options(self, certificate, key):
        return ["--ssl=on", f"--ssl-cert-file={certificate}", f"--ssl-key-file={key}"]

    def _install(self):
        root = Path("/usr/lib/postgresql")
        if not any(root.glob("*/bin/initdb")):
            from_debian("initdb=postgresql")
        self._programs = max(root.glob("*/bin/initdb")).parent
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        run(
            *(self._programs / "initdb", "--pgdata=data", f"--username={USER}", "--pwfile=password"),
            *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"),
            cwd=self.folder,
            **self._account(),
        )
        return [self._programs / "postgres", "-D", "data", "-h", HOST, "-p", self.port, "-k", "", "-F"]

    def _is_ready(self):
        probe = [self._programs / "pg_isready", "--quiet", f"--host={HOST}", f"--port={self.port}"]
        return accepts(self.port) and subprocess.run(probe, check=False).returncode == 0

    def _create_database(self):
        self.execute(f"CREATE DATABASE {DATABASE}", database="postgres")


class MariaDB(Database):
    scheme = "mysql+pymysql"

    def _tls_options(self, certificate, key):
        return [f"--ssl-cert={certificate}", f"--ssl-key={key}"]

    def _install(self):
        from_debian("/usr/sbin/mariadbd=mariadb-server-core", "mariadb=mariadb-client-core")
        options = [
            *("--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=8M"),
            *("--innodb-flush-log-at-trx-commit=0", "--character-set-server=utf8mb4", "--skip-name-resolve"),
        ]
        run("mariadb-install-db", *options, "--skip-test-db", cwd=self.folder, **self._account())
        return ["/usr/sbin/mariadbd", *options, *self._serving_options()]

    def _serving_options(self):
        setup = self.folder / "setup.sql"
        setup.write_text(
            f"FLUSH PRIVILEGES;\nCREATE USER IF NOT EXISTS {USER} IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER};\n"
        )
        setup.chmod(0o644)
        return [
            *(f"--bind-address={HOST}", f"--port={self.port}"),
            *(f"--socket={self.folder}/socket", f"--init-file={setup}"),
        ]

    def _is_ready(self):
        return accepts(self.port)

    def _create_database(self):
        self.execute(f"CREATE DATABASE {DATABASE}", database="mysql")


class MySQL(MariaDB):
    def _account(self):
        """The program lies in the user's cache, where no other account may reach."""
        return {}

    def _install(self):
        command = [
            *(from_conda_forge("mysql-server=8.4.2") / "bin" / "mysqld", "--no-defaults"),
            *(f"--user={pwd.getpwuid(os.geteuid()).pw_name}", f"--datadir={self.folder}/data"),
            *("--innodb-redo-log-capacity=8M", "--innodb-flush-log-at-trx-commit=0", "--skip-name-resolve"),
            *("--tls-version=", "--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"),
        ]
        run(*command, "--initialize-insecure", cwd=self.folder)
        return [*command, *self._serving_options()]


@pytest.fixture(scope="session")
def mysql_database_server():
    with MySQL() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql_database_server():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_database_server():
    with MariaDB() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql_server(postgresql_database_server):
    return {"type": "sql", "uri": postgresql_database_server.uri}


@pytest.fixture(scope="session")
def mariadb_server(mariadb_database_server):
    return {"type": "sql", "uri": mariadb_database_server.uri}
