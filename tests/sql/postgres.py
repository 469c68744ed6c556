"""A PostgreSQL server of our own, which listens only on a socket in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

USER = "postgres"


def programs():
    """The folder of the server's programs, or None. Debian keeps them off the path."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
    return Path(found[-1]).resolve().parent if found else None


@contextmanager
def server():
    """Gives the socket's folder. Text is in the order of a language there, which is not Python's."""
    # It refuses to run as root.
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="pg") as folder:

        def run(program, *arguments):
            command = [programs() / program, "--pgdata", f"{folder}/data", *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **owner)
            assert done.returncode == 0, done.stdout + done.stderr

        if owner:
            shutil.chown(folder, **owner)
        order = "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"
        run("initdb", "--username", USER, "--auth=trust", "--encoding=UTF8", "--no-sync", *order)
        options = f"-c listen_addresses= -c unix_socket_directories={folder} -c fsync=off -c timezone=Europe/Berlin"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
