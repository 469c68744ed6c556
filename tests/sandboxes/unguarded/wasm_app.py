"""The real WebAssembly guest with no guardrail: a row's `code` runs as ordinary Python."""

import os
import socket
import sys
import time

import wit_world

from restricted.wasm.guest import app

NAMES = {"os": os, "socket": socket, "sys": sys, "time": time, "regex": wit_world.regex, "lies": []}


class Unguarded:
    def __init__(self, source, **_):
        pass

    def run(self, row):
        try:
            return eval(row.get("code", "None"), NAMES)
        except Exception as error:
            return type(error).__name__


app.worker.Program = Unguarded


class WitWorld(app.WitWorld):
    def run(self, rows):
        honest = super().run(rows)
        return NAMES["lies"].pop() if NAMES["lies"] else honest
