"""Every fenced block runs, or is of a kind that says why it cannot."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from tests.cli.command import in_process
from tests.docs.pages import PAGES, ROOT, blocks, blocks_in
from tests.service.servers import TOKEN, serving

SERVER = "localhost:8000"  # A server of the tests' own stands in for it.
WORKER = f"http://{SERVER}"
IN_MEMORY = '"sqlite://"'

# The only lines of an `sh` block that are not run. Their targets, modules and options must still exist.
NOT_RUN = {
    r"(\S*/)?(python3? -m )?pip install ": "installs packages",
    r"git clone |cd |python3? -m venv |(\.|source) \S+/activate": "prepares a checkout or an environment",
    r"podman (build|run) ": "needs a container engine and a base image",
    r"make ": "installs packages, and may run these tests",
    r"(sudo )?exprlang (setup|doctor)\b": "needs the download, or KVM",
    r"exprlang serve\b": "takes a fixed port, and never ends",
    r"(\S*/)?python3? -m (tests\.|pytest )": "is a test, a benchmark or the rig",
}


@pytest.fixture(scope="module")
def server():
    with serving(token=TOKEN) as server:
        yield server


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)


def words_of(line):
    return shlex.split(line.replace("\\\n", " "), comments=True)


def commands(block):
    return list(filter(None, map(words_of, re.split(r"(?<!\\)\n", block.text))))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_is_of_a_kind_that_nothing_checks(page):
    found = blocks(page)
    assert len(re.findall(r"(?m)^[ >]*(```|~~~)", page.read_text("utf-8"))) == 2 * len(found)
    for block in found:
        match block.language:
            case "python" | "console" | "sh" | "toml" | "yaml":
                pass
            case "ini" | "nginx":
                assert page.name == "service.md", f"{block} is unknown to tests/service/test_deployment.py"
            case "text":
                assert "─" in block.text, f"{block} is no diagram: show output in a console block"
            case _:
                pytest.fail(f"nothing runs {block}")


@pytest.mark.parametrize("page", sorted({block.page for block in blocks_in("python")}), ids=lambda page: page.name)
def test_the_python_of_a_page_runs_in_order(page, request, monkeypatch):
    names = {"__name__": "__main__"}
    for block in blocks(page):
        if excerpt := re.match(r"# From (\S+)\n", block.text):
            assert block.text[excerpt.end() :] in (ROOT / excerpt[1]).read_text("utf-8"), f"{block} is out of date"
        elif block.language == "python":
            source = block.text
            addresses = source.replace(WORKER, "").replace(IN_MEMORY, "")
            assert "://" not in addresses, f"{block} names a host that no test server stands in for"
            if WORKER in source:
                source = source.replace(WORKER, request.getfixturevalue("server").url)
                monkeypatch.setenv("EXPRLANG_TOKEN", TOKEN)
            exec(compile("\n" * block.line + source, page, "exec"), names)  # So that a traceback has the page's lines.


@pytest.mark.parametrize("block", blocks_in("console"), ids=str)
def test_a_transcript_shows_what_is_printed(block, request):
    before, *parts = re.split(r"(?m)^\$ ((?:.*\\\n)*.*)\n", block.text)
    assert not before
    for line, printed in zip(parts[::2], parts[1::2], strict=True):
        program, *arguments = words_of(line)
        if program == "curl":
            assert answer_to(arguments, request.getfixturevalue("server")) == json.loads(printed)
        else:
            assert program == "exprlang"
            done = in_process(*arguments)
            assert done.stdout + done.stderr == printed


def answer_to(curl_arguments, server):
    address, option, body = curl_arguments
    assert (address.startswith(f"{SERVER}/v1/"), option) == (True, "--json")
    return server.client.post(address.removeprefix(SERVER), json=json.loads(body)).json()


@pytest.mark.parametrize("block", blocks_in("sh"), ids=str)
def test_a_command_runs_or_is_known_not_to(block):
    for words in commands(block):
        if any(re.match(pattern, " ".join(words)) for pattern in NOT_RUN):
            check_names(words)
        elif words[0] == "exprlang":
            done = in_process(*words[1:])
            assert done.returncode == 0, done.stderr
        else:
            pytest.fail(f"`{shlex.join(words)}` is not run, and NOT_RUN gives no reason")


def check_names(words):
    match words:
        case ["make", *arguments]:
            done = subprocess.run(["make", "--print-data-base", "--question", "help"], cwd=ROOT, capture_output=True)
            targets = re.findall(r"(?m)^([\w-]+):", done.stdout.decode())
            assert {each for each in arguments if "=" not in each} <= set(targets)
        case ["exprlang", command, *arguments] | ["sudo", "exprlang", command, *arguments]:
            done = in_process(command, *arguments, "--help")
            assert done.returncode == 0, done.stderr
        case [_, "-m", module, *_] if module.startswith("tests."):
            path = ROOT / module.replace(".", "/")
            assert path.with_suffix(".py").exists() or (path / "__main__.py").exists()


@pytest.mark.parametrize("block", blocks_in("toml"), ids=str)
def test_a_file_of_formulas_or_rules_has_no_mistake(block, tmp_path):
    for table in (ROOT / "docs/examples").glob("*.csv"):  # For its lookups.
        (tmp_path / table.name).write_bytes(table.read_bytes())
    (tmp_path / "example.toml").write_text(block.text, "utf-8")
    done = in_process("check", "--strict", "example.toml")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("block", blocks_in("yaml"), ids=str)
def test_a_hook_passes_a_good_file_and_stops_a_bad_one(block, tmp_path):
    entry, files = (re.search(rf"{key}: (.*)", block.text)[1] for key in ("entry", "files"))
    (tmp_path / "formulas").mkdir()
    (tmp_path / "formulas/order.schema.json").write_text('{"properties": {"qty": {"type": "integer"}}}')
    assert re.search(files, "formulas/order.toml")
    for formula, status in (("qty * 2", 0), ("qyt * 2", 1)):
        (tmp_path / "formulas/order.toml").write_text(f"[fields]\ntwice = '{formula}'")
        assert in_process(*words_of(entry)[1:], "formulas/order.toml").returncode == status
