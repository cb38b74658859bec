"""A certificate for a server on loopback, which is its own authority."""

from support.servers.install import from_debian, run
from support.servers.process import HOST


def certify(folder, name=f"IP:{HOST}"):
    from_debian("openssl=openssl")
    folder.mkdir()
    names = ("-subj", "/CN=server", "-addext", f"subjectAltName={name}")
    files = ("-keyout", folder / "private.key", "-out", folder / "public.crt")
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *files)
    return str(folder / "public.crt")
