"""The proxies and certificates that a download takes from the environment, and the fix when they are at fault.

A proxy's address may hold a password, and httpx quotes parts of one that it cannot read. So only variables are named.
"""

import os
import re
import shlex
import ssl
import sys
from urllib.request import getproxies

import httpx

_SCHEMES = ("https", "http", "all")
_TRUST = (
    "If a proxy inspects TLS here, set SSL_CERT_FILE to a PEM file that holds its root certificate, "
    "such as the system's bundle (/etc/ssl/certs/ca-certificates.crt on Debian)."
)


class BadSetting(Exception):
    """The message names the variable and says what to do."""


def open_client() -> httpx.Client:
    for scheme, address in getproxies().items():
        if scheme in _SCHEMES:
            _check_proxy(_variable(scheme), address)
    try:
        return httpx.Client(verify=_certificates(), follow_redirects=True, timeout=30)
    except (httpx.InvalidURL, ValueError):
        raise BadSetting(
            f"{_variable('no')} has an entry that cannot be read, such as an IPv6 range or an address in brackets. "
            "Remove that entry, or run `env -u NO_PROXY -u no_proxy exprlang setup`."
        ) from None


def explained(error: Exception) -> str:
    """Sentences on a request that failed."""
    proxy = next((_variable(scheme) for scheme in ("https", "all") if scheme in getproxies()), None)
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return f"its certificate is not trusted ({error}). {_TRUST}"
    if isinstance(error, httpx.ProxyError):  # Its words are the proxy's own, which may repeat the password.
        status = f" with status {found[0]}" if (found := re.match(r"\d{3}\b", str(error))) else ""
        return f"the proxy in {proxy} refused{status}. Check the user and password there, and that it allows this host."
    cause = str(error) or type(error).__name__
    return f"{cause}. Check the proxy in {proxy}." if proxy else f"{cause}."


def _check_proxy(variable: str, address: str) -> None:
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
        # A path with an @ is the rest of a password, whose start was taken for the port.
        is_valid = proxy.url.host.encode("idna") and (proxy.url.port or 0) < 65536 and "@" not in str(proxy.url)
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise BadSetting(
            f"{variable} is not an address that can be used. Unset it, or write it as http://host:port or "
            "socks5://host:port, with any user:password@ before the host and percent-encoded."
        )
    if proxy.url.scheme.startswith("socks"):
        try:
            httpx.HTTPTransport(proxy=proxy, verify=False).close()  # It connects to nothing.
        except ImportError:
            raise BadSetting(
                f"{variable} names a SOCKS proxy, which needs one more package. Install it with "
                f"`{shlex.quote(sys.executable)} -m pip install socksio`, or unset {variable}."
            ) from None


def _certificates() -> ssl.SSLContext | bool:
    """Read here, since versions of httpx differ in whether they honour the variable, or pass over a bad one."""
    if not (file := os.environ.get("SSL_CERT_FILE")):
        return True
    try:
        return ssl.create_default_context(cafile=file)
    except OSError as error:
        raise BadSetting(
            f"SSL_CERT_FILE names {file}, which cannot be read as certificates ({error.strerror}). "
            "Set it to a PEM file, or unset it."
        ) from None


def _variable(scheme: str) -> str:
    """As the user spelt it. Lower case wins where both are set."""
    name = f"{scheme}_proxy"
    return name if os.environ.get(name) else name.upper()
