"""Downloads behind proxies. Every address is that of a loopback server started here."""

import hashlib
import os
import shutil
import socketserver
import ssl
import subprocess
import sys
import threading
import traceback
from contextlib import suppress

import pytest

from escalate._sandboxes.kinds.firecracker.download import Pin, SetupFailed, fetch

CONTENT = b"kernel"
PASSWORD = "hunter2"


class Proxy(socketserver.StreamRequestHandler):
    """Answers for the far end itself, as one that inspects TLS does."""

    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 %b\r\n\r\n" % self.server.status)
        if self.server.tls:
            with suppress(OSError), self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
                inner.recv(1 << 16)
                inner.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(CONTENT), CONTENT))


@pytest.fixture
def proxy(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as server:
        server.status, server.tls = b"200 OK", None
        server.address = f"127.0.0.1:{server.server_address[1]}"
        server.pin = Pin(f"https://{server.address}/kernel", hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setenv("HTTPS_PROXY", f"http://ada:{PASSWORD}@{server.address}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def complaint(proxy, tmp_path):
    with pytest.raises(SetupFailed) as caught:
        fetch(proxy.pin, tmp_path / "fetched")
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.mark.parametrize(
    ("variable", "value", "fix"),
    [
        ("ALL_PROXY", "socks5://ada:{password}@{address}", "pip install socksio"),
        ("all_proxy", "socks4://ada:{password}@{address}", "http://host:port"),
        ("HTTPS_PROXY", "http://localhost:{password}/x@{address}", "percent-encoded"),
        ("HTTP_PROXY", "http://localhost:1/{password}@{address}", "percent-encoded"),
        ("https_proxy", "http://ada:{password}@", "http://host:port"),
        ("NO_PROXY", "localhost,fd00::/8", "env -u NO_PROXY"),
        ("no_proxy", "[::1]", "env -u NO_PROXY"),
        ("SSL_CERT_FILE", "no-such-file.pem", "a PEM file"),
        ("SSL_CERT_FILE", __file__, "a PEM file"),
    ],
    ids=os.path.basename,
)
def test_a_setting_that_cannot_be_used_is_named_with_its_fix(proxy, tmp_path, monkeypatch, variable, value, fix):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv(variable, value.format(password=PASSWORD, address=proxy.address))
    message = complaint(proxy, tmp_path)
    assert f": {variable} " in message
    assert fix in message


def test_a_refusal_names_the_proxy_and_does_not_repeat_its_words(proxy, tmp_path):
    proxy.status = b"407 %b is wrong" % PASSWORD.encode()
    assert "the proxy in HTTPS_PROXY refused with status 407" in complaint(proxy, tmp_path)


def test_a_broken_tunnel_points_at_the_proxy(proxy, tmp_path):
    assert "Check the proxy in HTTPS_PROXY" in complaint(proxy, tmp_path)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_behind_a_proxy_that_inspects_tls_the_fix_is_named_and_works(proxy, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=proxy -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    proxy.tls.load_cert_chain(certificate, key)

    assert "set SSL_CERT_FILE" in complaint(proxy, tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert fetch(proxy.pin, tmp_path / "fetched").read_bytes() == CONTENT
