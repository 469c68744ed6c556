import re
import subprocess
import sys

from tests.cli.command import ROOT, in_process

MANUAL = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")


def test_the_manuals_files_are_valid(toml):
    formulas, rules, _ = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    sales = ROOT / "docs/examples/sales.csv"
    assert in_process("report", sales, "--formulas", toml(formulas)).stdout.splitlines()[1] == "EU,932.00,0.31"
    assert in_process("rules", toml(rules), sales, "--matched").stdout.splitlines()[1].endswith(",bulk,0.1,stores")


def test_the_demo_shows_both_tiers_and_names_its_sandbox():
    shown = subprocess.check_output([sys.executable, ROOT / "docs/examples/demo.py"], encoding="utf-8", timeout=300)
    assert re.match(r"Sandbox: (wasm|firecracker)", shown)
    assert re.findall(r"(fast|sandbox) +[\d,.]+ ms", shown) == ["fast", "fast", "fast", "sandbox"]
    assert re.search(r"1003 +849.97 +chase +OFFICE CHAIR x4 +Chen, Wei", shown)
    assert "error[unknown-field]" in shown
