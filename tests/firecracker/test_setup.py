"""`exprlang setup` against a loopback server, and the image that it builds."""

import gzip
import hashlib
import io
import os
import platform
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import typer
from typer.testing import CliRunner

from escalate._cli.commands.setup import setup
from escalate._sandboxes.image import Layer, image_of
from escalate._sandboxes.image.cpio import Entry
from escalate._sandboxes.kinds.firecracker import download

ELF = b"\x7fELF"
MACHINE = platform.machine()


def run_setup(*arguments):
    app = typer.Typer()
    app.command()(setup)
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPRLANG_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def served(tmp_path, monkeypatch):
    directory = tmp_path / "served"
    directory.mkdir()
    (directory / "kernel").write_bytes(gzip.compress(ELF + b"kernel"))
    with tarfile.open(directory / "release", "w:gz") as archive:
        for name in ("firecracker", "jailer", "other"):
            member = tarfile.TarInfo(f"release-v1.18.0-{MACHINE}/{name}-v1.18.0-{MACHINE}")
            member.size = len(ELF + name.encode())
            archive.addfile(member, io.BytesIO(ELF + name.encode()))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=directory)) as server:
        for name in ("release", "kernel"):
            digest = hashlib.sha256((directory / name).read_bytes()).hexdigest()
            pin = download.Pin(f"http://127.0.0.1:{server.server_port}/{name}", digest)
            monkeypatch.setattr(download, f"{name}_pin", lambda machine, pin=pin: pin)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield directory
        server.shutdown()


def test_setup_installs_the_pinned_files_and_builds_the_image(home, served):
    result = run_setup()
    assert result.exit_code == 0, result.output
    assert sorted(os.listdir(home)) == ["firecracker", "images", "jailer", "kernel", "modules"]
    for name in ("firecracker", "jailer", "kernel"):
        assert (home / name).read_bytes() == ELF + name.encode()
    (image,) = (home / "images").glob("*.cpio")
    assert b"usr/lib/python/restricted/agent.pyc\0" in image.read_bytes()
    assert b"usr/lib/python/httpx" not in image.read_bytes()


@pytest.mark.parametrize("name", ["release", "kernel"])
@pytest.mark.parametrize(("spoil", "message"), [(lambda path: path.write_text("x"), "SHA-256"), (os.unlink, "404")])
def test_a_wrong_download_installs_nothing(home, served, name, spoil, message):
    spoil(served / name)
    result = run_setup()
    assert (result.exit_code, home.exists()) == (3, False)
    assert message in result.output


def test_a_local_file_that_is_no_kernel_is_refused(home, served):
    result = run_setup("--kernel", __file__)
    assert (result.exit_code, home.exists()) == (3, False)
    assert "not a Linux kernel" in result.output


def test_images_are_cached_by_content_and_old_ones_pruned(tmp_path):
    def image(stamp, content):
        return image_of([Layer(stamp, lambda: [Entry("file", content)])], tmp_path)

    first = image("first", b"a")
    assert image_of([Layer("first", lambda: pytest.fail("built again"))], tmp_path) == first
    assert image("touched", b"a") == first
    os.utime(first, (0, 0))
    recent = [image(str(number), bytes(number)) for number in range(6)]
    assert sorted(tmp_path.glob("*.cpio")) == sorted(recent)
    assert image("first", b"a").exists()
