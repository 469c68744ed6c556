"""Heavy requests, for the tests of fairness and for the benchmark."""

import contextlib
import json

LOOP = "len([x for x in range(n) if x % 7 == 3])"


def batch(rows):
    return "evaluate", {"formula": LOOP, "rows": [{"n": 100_000}] * rows}


def long_check(serial):
    """60 KB, and in no cache."""
    return "check", {"formula": f"[{'a*b+1,' * 10_000}{serial}]"}


def encoded(route, body):
    return route, json.dumps(body).encode()


def started(server, route, content):
    connection = server.start_request(f"Content-Length: {len(content)}", body=content, path=f"/v1/{route}")
    connection.settimeout(120)
    return connection


@contextlib.contextmanager
def in_hand(server, requests):
    """Their connections. Leaving hangs up."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(started(server, *encoded(*each))) for each in requests]
