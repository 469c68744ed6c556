"""The official builds that `exprlang setup` fetches, pinned by SHA-256."""

import hashlib
import tarfile
from dataclasses import dataclass
from pathlib import Path

import httpx

from escalate._sandboxes.kinds.firecracker import network

_RELEASE = "v1.18.0"
_RELEASES_URL = "https://github.com/firecracker-microvm/firecracker/releases/download"
_KERNEL_URL = "https://s3.amazonaws.com/spec.ccfc.min/firecracker-ci/v1.15/{machine}/vmlinux-6.1.155"
_RELEASE_SHA256 = {
    "x86_64": "1ac8eec866dd5eea14efecf6323e22b23eea24054545338a5b34bc5bca6623cd",
    "aarch64": "2a6130ff0338901ff9d7fbd73ce046c6b1c6123889dc84a34d678aa53bd0c0c2",
}
_KERNEL_SHA256 = {
    "x86_64": "e20e46d0c36c55c0d1014eb20576171b3f3d922260d9f792017aeff53af3d4f2",
    "aarch64": "e3544b10603acbf3db492cb52e000d22ba202cb4b63b9add027565683e11c591",
}
_LARGEST_DOWNLOAD = 256 << 20
_BY_HAND = "Try again, or fetch the files yourself and pass --firecracker, --jailer and --kernel."


class SetupFailed(Exception):
    """The message gives the cause and what to do."""


@dataclass(frozen=True, slots=True)
class Pin:
    url: str
    sha256: str


def release_pin(machine: str) -> Pin:
    return Pin(f"{_RELEASES_URL}/{_RELEASE}/firecracker-{_RELEASE}-{machine}.tgz", _RELEASE_SHA256[machine])


def kernel_pin(machine: str) -> Pin:
    return Pin(_KERNEL_URL.format(machine=machine), _KERNEL_SHA256[machine])


def fetch(pin: Pin, target: Path) -> Path:
    digest = hashlib.sha256()
    try:
        with network.open_client() as client, client.stream("GET", pin.url) as response, target.open("wb") as file:
            if not response.is_success:
                raise SetupFailed(f"Cannot download {pin.url}: the server answered {response.status_code}. {_BY_HAND}")
            for chunk in response.iter_bytes():
                digest.update(chunk)
                file.write(chunk)
                if file.tell() > _LARGEST_DOWNLOAD:
                    raise SetupFailed(f"{pin.url} is far larger than the pinned file. {_BY_HAND}")
    except network.BadSetting as error:
        raise SetupFailed(f"Cannot download {pin.url}: {error} {_BY_HAND}") from None
    except Exception as error:
        # httpx lets the errors of its optional SOCKS package through.
        if not isinstance(error, httpx.HTTPError) and not type(error).__module__.startswith("socksio"):
            raise
        raise SetupFailed(f"Cannot download {pin.url}: {network.explained(error)} {_BY_HAND}") from None
    if digest.hexdigest() != pin.sha256:
        raise SetupFailed(f"{pin.url} has SHA-256 {digest.hexdigest()}, not the pinned {pin.sha256}. {_BY_HAND}")
    return target


def program_from(release: Path, name: str, machine: str) -> bytes:
    """One program of a release archive. Nothing is unpacked to a path that the archive chooses."""
    member = f"release-{_RELEASE}-{machine}/{name}-{_RELEASE}-{machine}"
    with tarfile.open(release) as archive:
        for entry in archive:
            if entry.isfile() and entry.name.removeprefix("./") == member and (file := archive.extractfile(entry)):
                return file.read()
    raise SetupFailed(f"The release archive has no {member}. {_BY_HAND}")
