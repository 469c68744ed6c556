"""Heavy requests do not hold up light ones. These tests look at order and outcomes; `make bench` has the times."""

import contextlib
import os
import select
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.service import servers
from tests.service.loads import LOOP, batch, in_hand, long_check
from tests.service.servers import ENDLESS, children_of, eventually, serving, status_of

ENDLESS_BATCH = batch(5_000)
LARGE_ANSWER = "evaluate", {"formula": "'x' * 10**6", "rows": [{}] * 30}
UNLIMITED = {"fast_seconds": 600, "compute_seconds": 600, "wait_seconds": 600}
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    """One core, which gives eight places, and no deadline that a test could meet."""
    rules = tmp_path_factory.mktemp("rules") / "slow.toml"
    rules.write_text(f"[fields]\nfound = '{LOOP}'\n")
    options = "--cores", 1, "--steps", 10**10, "--cpu-seconds", 60, "--max-guests", 2, "--rules", f"slow={rules}"
    with serving(*options, settings=UNLIMITED) as server:
        yield server


def answered(connections):
    return select.select(connections, [], [], 0)[0]


def await_heavy(server, count):
    eventually(lambda: server.metric("heavy_requests") == count)


def computing_processes(server):
    """With the one that they are forked from."""
    return {pid for pid in children_of(server.process.pid) if b"template" in read(pid, "cmdline")}


def read(pid, name):
    try:
        return Path("/proc", str(pid), name).read_bytes()
    except OSError:
        return b""


@pytest.mark.parametrize(
    "heavy",
    [
        ENDLESS_BATCH,
        ("evaluate", {"formula": f"sum(1 for a in range(n) if {LOOP})", "row": {"n": 30_000}}),
        ("explain", {"formula": f"sum(1 for a in range(n) if {LOOP})", "row": {"n": 30_000}}),
    ],
    ids=["batch", "one row", "explain"],
)
def test_light_requests_pass_more_heavy_ones_than_there_are_places(patient, heavy):
    with in_hand(patient, [heavy] * 12) as connections:
        await_heavy(patient, 8)
        assert patient.evaluate("price * qty", row={"price": 2.5, "qty": 4}).json() == {"value": 10.0}
        assert patient.ask("check", "1 +").json()["ok"] is False
        assert patient.client.post("/v1/decide/slow", json={"row": {"n": 10}}).json()["outputs"] == {"found": 1}
        assert not answered(connections)
    await_heavy(patient, 0)


def test_a_middling_batch_passes_heavy_ones_and_its_slices_give_the_same_values(patient):
    with in_hand(patient, [ENDLESS_BATCH] * 4) as connections:
        await_heavy(patient, 4)
        results = patient.evaluate(LOOP, rows=[{"n": 7 * n} for n in range(1000)]).json()["results"]
        assert results == [{"value": n} for n in range(1000)]
        assert not answered(connections)
    await_heavy(patient, 0)


def test_a_request_that_found_no_place_is_begun_again_when_one_is_free(patient):
    with ThreadPoolExecutor() as threads, in_hand(patient, [ENDLESS_BATCH] * 8) as connections:
        await_heavy(patient, 8)
        waiting = threads.submit(patient.evaluate, LOOP, rows=[{"n": 70_000}] * 30)
        eventually(lambda: patient.metric("queued_requests"))
        assert not waiting.done()
        for each in connections:
            each.close()
        assert waiting.result().json()["results"] == [{"value": 10_000}] * 30


def test_heavy_requests_that_wait_for_guests_leave_their_places_to_others(patient):
    large = "evaluate", {"formula": ENDLESS, "row": {"unread": "x" * 300_000}}
    with in_hand(patient, [large] * 8) as connections:
        eventually(lambda: patient.metric("guests", state="busy") + patient.metric("queued_jobs") >= 8)
        assert patient.evaluate(LOOP, rows=[{"n": 70_000}] * 30).json()["results"] == [{"value": 10_000}] * 30
        assert not answered(connections)


def test_a_wait_ends_in_503():
    with serving("--cores", 1, settings=UNLIMITED | {"wait_seconds": 0.3}) as server:
        with in_hand(server, [ENDLESS_BATCH] * 2) as connections:
            answer = eventually(lambda: answered(connections))[0].recv(1000).lower()
            assert (answer.split()[1], b"retry-after: 1" in answer) == (b"503", True)
        await_heavy(server, 0)
        assert server.evaluate("1 + 1").json() == {"value": 2}


def test_no_request_computes_for_ever():
    with serving("--steps", 10**10, settings={"compute_seconds": 0.5}) as server:
        answer = server.evaluate(f"sum(1 for a in range(n) if {LOOP})", row={"n": 30_000})
        assert (answer.status_code, answer.json()["error"]["code"]) == (422, "limit-timeout")


def test_sigterm_refuses_the_heavy_requests_that_wait_for_a_core():
    settings = UNLIMITED | {"drain_seconds": 600}
    with serving("--cores", 1, settings=settings) as server, in_hand(server, map(long_check, range(12))) as connections:
        await_heavy(server, 8)
        server.process.terminate()
        statuses = list(map(status_of, connections))
        assert (set(statuses) <= {200, 503}, statuses.count(503) >= 7) == (True, True), statuses
        assert server.process.wait(30) == 0


def test_valid_bodies_are_not_too_large_for_coming_together():
    """One takes less than `fast_seconds` to read, and all together on one core take more."""
    body = {"formula": "a", "rows": [{"a": 1, "b": [{"$date": "2026-01-05"}] * 3}] * 20_000}
    settings = UNLIMITED | {"fast_seconds": 2}
    with serving("--cores", 1, settings=settings) as server, in_hand(server, [("evaluate", body)] * 16) as connections:
        assert list(map(status_of, connections)) == [200] * 16


def test_unread_answers_count_against_the_requests_in_hand():
    with serving("--max-requests", 2, settings={"upload_seconds": 600}) as server:
        with in_hand(server, [LARGE_ANSWER] * 2) as deaf:
            eventually(lambda: len(answered(deaf)) == 2)
            assert server.evaluate("1").status_code == 503
        eventually(lambda: server.evaluate("1").status_code == 200)
        assert "socket.send" not in server.log.read_text()


def test_unread_answers_share_a_bound_on_bytes_and_have_a_deadline():
    settings = {"max_unread_bytes": 40 * 10**6, "upload_seconds": 600}
    with serving(settings=settings) as server, in_hand(server, [LARGE_ANSWER]) as deaf:
        eventually(lambda: answered(deaf))
        assert [server.evaluate(**LARGE_ANSWER[1]).status_code, server.evaluate("1").status_code] == [503, 200]
    with serving(settings={"upload_seconds": 1}) as server, in_hand(server, [LARGE_ANSWER]) as (connection,):
        eventually(lambda: server.metric("requests_total", route="/v1/evaluate", status="200"))
        with connection.makefile("rb") as stream, contextlib.suppress(ConnectionResetError):
            assert len(stream.read()) < 30 * 10**6


def test_a_process_is_kept_after_a_small_answer_and_not_after_a_large_one():
    with serving() as server:
        assert (server.evaluate("1").status_code, server.metric("processes")) == (200, 1)
        assert (server.evaluate(**LARGE_ANSWER[1]).status_code, server.metric("processes")) == (200, 0)


@ON_LINUX
def test_processes_that_die_cost_only_their_requests(patient):
    with in_hand(patient, [ENDLESS_BATCH]) as (connection,):
        await_heavy(patient, 1)
        doomed = computing_processes(patient)
        for pid in doomed:
            os.kill(pid, signal.SIGKILL)
        assert status_of(connection) == 503
    eventually(lambda: not doomed & computing_processes(patient))
    assert [patient.evaluate("1 + 1").json() for _ in range(5)] == [{"value": 2}] * 5


@ON_LINUX
def test_no_process_outlives_a_server_that_is_killed():
    with serving("--cores", 1, settings=UNLIMITED) as server, in_hand(server, [ENDLESS_BATCH] * 3):
        await_heavy(server, 3)
        processes = computing_processes(server)
        assert len(processes) >= 3
        server.process.kill()
        eventually(lambda: not any(read(pid, "cmdline") for pid in processes))


def test_a_server_needs_nothing_of_its_folders(tmp_path, monkeypatch):
    (folder := tmp_path / ("long" * 30)).mkdir()
    for name in "random", "socket", "pickle":
        (folder / f"{name}.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(folder)
    with serving("--cores", 1, TMPDIR=str(folder)) as server:
        shutil.rmtree(folder)
        with in_hand(server, [ENDLESS_BATCH] * 3):
            await_heavy(server, 3)
            assert server.evaluate("1 + 1").json() == {"value": 2}


@ON_LINUX
def test_a_sigterm_to_every_process_lets_a_running_request_finish():
    with serving(settings=UNLIMITED | {"drain_seconds": 600}) as server, in_hand(server, [batch(4)]) as (connection,):
        await_heavy(server, 1)
        for pid in server.process.pid, *computing_processes(server):
            os.kill(pid, signal.SIGTERM)
        assert status_of(connection) == 200


def test_without_fork_each_process_starts_by_itself(monkeypatch):
    program = servers.program_with(UNLIMITED)
    monkeypatch.setattr(servers, "program_with", lambda _: [*program[:2], f"import os\ndel os.fork{program[2]}"])
    with serving("--cores", 1, settings=UNLIMITED) as server, in_hand(server, [ENDLESS_BATCH] * 2) as connections:
        await_heavy(server, 2)
        assert server.evaluate("name.title()", row={"name": "ada"}).json() == {"value": "Ada"}
        assert not answered(connections)
        assert not any(map(children_of, computing_processes(server)))
