import json
import threading
import time

import pytest

import escalate
from exprlang import Decision
from tests.cli.command import ROOT, exprlang
from tests.service.servers import TOKEN, serving

APPROVALS = ROOT / "docs/examples/approvals.toml"
STORED = ROOT / "tests/compatibility/v2"
CLAIM = {"amount": 780, "category": "hotel", "nights": 3, "receipt": True, "employee": "Wei"}
RULES = '[[steps]]\ntable = "t.csv"\n[[tests]]\nrow = { x = 0 }\nexpect = { y = 0 }\n'


@pytest.fixture(scope="module")
def deciding(tmp_path_factory):
    other = tmp_path_factory.mktemp("rules") / "other.toml"
    other.write_text("[fields]\nloud = 'name.title()'\nlate = 'due < today()'\n")
    files = {"approvals": APPROVALS, "other": other, "stored": STORED / "rules.toml"}
    with serving(*(f"--rules={name}={path}" for name, path in files.items()), token=TOKEN) as server:
        yield server


def decide(server, name="t", **body):
    return server.client.post(f"/v1/decide/{name}", json=body)


def test_it_answers_with_the_record_that_a_program_gets(deciding):
    answer = decide(deciding, "approvals", row=CLAIM)
    record = Decision.from_json(answer.text)
    assert record == escalate.load(APPROVALS).decide(CLAIM, now=record.now)
    assert (record.outputs["action"], "employee" in record.inputs) == ("ask manager", False)
    again = decide(deciding, "approvals", row=answer.json()["inputs"], now=answer.json()["now"])
    assert again.text == answer.text
    assert deciding.metric("requests_total", route="/v1/decide/{name}", status="200") >= 2


def test_rules_may_need_the_sandbox_and_take_tagged_values(deciding):
    before = deciding.metric("jobs_total", outcome="done")
    answer = decide(deciding, "other", row={"name": "ada", "due": {"$date": "2026-01-05"}}, now="2026-01-06T00:00:00Z")
    assert answer.json()["outputs"] == {"loud": "Ada", "late": True}
    assert deciding.metric("jobs_total", outcome="done") > before


@pytest.mark.parametrize(
    ("name", "body", "status", "words"),
    [
        ("aprovals", {"row": CLAIM}, 404, "did you mean `approvals`"),
        ("approvals", CLAIM, 422, 'under \\"row\\"'),
        ("approvals", {"row": []}, 422, "row: should be a JSON object"),
        ("approvals", {"row": {"amount": {"$date": 1}}}, 422, "row: "),
        ("approvals", {"row": CLAIM, "now": "2026-01-05"}, 422, "with its offset"),
        ("approvals", {"row": CLAIM, "now": "0001-01-01T00:00:00+09:00"}, 422, "with its offset"),
        (
            "approvals",
            {"row": CLAIM | {"nights": None, "amount": "780"}},
            422,
            "row 3 (`large claim`), column `amount`",
        ),
    ],
)
def test_a_bad_request_is_told_why(deciding, name, body, status, words):
    answer = decide(deciding, name, **body)
    assert (answer.status_code, words in answer.text) == (status, True), answer.text


def test_it_is_behind_the_token(deciding):
    assert deciding.client.post("/v1/decide/approvals", json={}, headers={"Authorization": ""}).status_code == 401


def test_a_changed_file_is_taken_whole_or_not_at_all(tmp_path):
    table, rules = tmp_path / "t.csv", tmp_path / "t.toml"
    table.write_text("in: x,out: y\n0,0\n,1\n")
    rules.write_text(RULES)
    with serving("--rules", f"t={rules}") as server:

        def state():
            answer = decide(server, row={"x": 5})
            return answer.json()["outputs"]["y"], "Exprlang-Stale" in answer.headers

        assert state() == (1, False)
        table.write_text("in: x,out: y\n0,0\n,2\n")
        assert state() == (2, False)
        for bad in ("in: x,out: y\n0,0\n5,3\n[1..,4\n", "in: x,out: y\n,3\n"):  # A bad cell, and a test that fails.
            table.write_text(bad)
            assert state() == (2, True)
        rules.write_text(RULES.replace("t.csv", "later.csv"))
        assert state() == (2, True)
        (tmp_path / "later.csv").write_text("in: x,out: y\n0,0\n,4\n")
        assert state() == (4, False)

        def write_slowly():
            with (tmp_path / "later.csv").open("w") as file:
                for line in ["in: x,out: y", "0,0", *(f"{number},0" for number in range(100, 160)), ",6"]:
                    print(line, file=file, flush=True)
                    time.sleep(0.02)

        (writer := threading.Thread(target=write_slowly)).start()
        seen = set()
        while writer.is_alive():
            seen.add(state()[0])
        assert seen | {state()[0]} == {4, 6}
        log = server.log.read_text()
    assert (log.count("staying at version"), "the test `test 1` fails" in log, "row 4, column `x`" in log) == (
        3,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("option", "words"), [("a", "NAME=FILE"), ("a/b=c", "NAME=FILE"), ("a=nowhere.toml", "cannot read")]
)
def test_a_server_does_not_start_on_bad_rules(option, words):
    done = exprlang("serve", "--port", "0", "--sandbox", "process", "--rules", option)
    assert (done.returncode, words in done.stderr) == (2, True)


def test_the_schema_describes_the_record(deciding):
    schema = deciding.client.get("/openapi.json").json()["components"]["schemas"]
    record = json.loads(decide(deciding, "approvals", row=CLAIM).text)
    assert (list(schema["Decision"]["properties"]), list(schema["DecisionMatch"]["properties"])) == (
        list(record),
        list(record["matches"][0]),
    )


@pytest.mark.parametrize("line", (STORED / "decisions.jsonl").read_text("utf-8").splitlines(), ids=["gold", "bulk"])
def test_lookups_tables_and_named_formulas_reach_the_computing_process(deciding, line):
    stored = json.loads(line)
    record = Decision.from_json(decide(deciding, "stored", row=stored["inputs"], now=stored["now"]).text)
    assert record == escalate.load(STORED / "rules.toml").decide(record.inputs, now=record.now)
    assert record.matches
