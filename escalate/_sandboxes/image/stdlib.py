"""Which parts of the standard library a guest gets."""

import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path

# A list of what stays out, not of what goes in: library modules import each other lazily, and differently in each
# version, so a module that is missing by oversight would fail only on some rare row.
_LEFT_OUT = """
    _aix_support _asyncio _bz2 _crypt _curses _curses_panel _dbm _elementtree _gdbm _interpchannels _interpqueues
    _interpreters _lsprof _lzma _multiprocessing _osx_support _posixshmem _pyrepl _sqlite3 _ssl _tkinter _uuid _zstd
    aifc antigravity argparse asynchat asyncio asyncore audioop bdb bz2 cProfile cgi cgitb chunk cmd compileall
    concurrent configparser crypt curses dbm distutils doctest email ensurepip ftplib http idlelib imaplib imghdr
    lib2to3 lzma mailbox mailcap mimetypes modulefinder multiprocessing netrc nis nntplib optparse ossaudiodev pdb
    pickletools pipes plistlib poplib profile pstats pyclbr pydoc pydoc_data pyexpat readline rlcompleter shelve site
    smtpd smtplib sndhdr socketserver spwd sqlite3 ssl sunau syslog tabnanny tarfile telnetlib this timeit tkinter
    tomllib trace turtle turtledemo unittest uu venv wave webbrowser wsgiref xdrlib xml xmlrpc zipapp
"""
_FOR_PEOPLE = """
    _curses _curses_panel _pyrepl _tkinter antigravity curses ensurepip idlelib lib2to3 pydoc_data readline this tkinter
    turtle turtledemo venv
"""
_DIGESTS = ("_blake2", "_md5", "_sha1", "_sha2 _sha256", "_sha2 _sha512", "_sha3")  # Each under one of its names.


def standard_modules() -> Iterator[Path]:
    """The source files, packages and extension modules to copy."""
    return _found(_usual())


def further_modules() -> Iterator[Path]:
    """Those that an image with installed packages has besides, since a package may import any."""
    return _found(sys.stdlib_module_names - _usual() - set(_FOR_PEOPLE.split()))


def _usual() -> frozenset[str]:
    wanted = sys.stdlib_module_names - set(_LEFT_OUT.split())
    if all(any(map(importlib.util.find_spec, names.split())) for names in _DIGESTS):
        wanted -= {"_hashlib"}  # hashlib works without OpenSSL, which is megabytes.
    return wanted


def _found(wanted: frozenset[str]) -> Iterator[Path]:
    for directory in _directories():
        yield from (path for path in sorted(directory.iterdir()) if path.name.partition(".")[0] in wanted)


def build_settings_modules() -> set[str]:
    """The names under which `sysconfig` may look for the settings that this Python was built with."""
    return {path.stem for directory in _directories() for path in directory.glob("_sysconfigdata*.py")}


def _directories() -> list[Path]:
    extensions = [Path(entry) for entry in sys.path if entry.endswith("lib-dynload") and os.path.isdir(entry)]
    return [Path(os.__file__).parent, *extensions]
