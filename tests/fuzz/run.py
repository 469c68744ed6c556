"""Fuzzes one target with atheris: python -m tests.fuzz.run formulas --seconds 600

The corpus and the findings are kept under .cache/fuzz. A run goes on past a finding, and fails at its end.
"""

import argparse
import importlib
import multiprocessing
import sys
import traceback
import zlib
from pathlib import Path

_FOLDER = Path(__file__).parents[2] / ".cache" / "fuzz"
_LOADED_LATE = ["exprlang._triage", "exprlang._backends.codegen.assembly"]


def _fuzz(name, seconds):
    import atheris

    with atheris.instrument_imports(include=["exprlang", "restricted", "escalate"], enable_loader_override=False):
        target = importlib.import_module(f"tests.fuzz.{name}")
        for module in _LOADED_LATE:
            importlib.import_module(module)
    corpus, findings, words = (_FOLDER / name / part for part in ("corpus", "findings", "words"))
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    words.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in w.encode()) + '"\n' for w in target.WORDS))

    def attempt(data):
        try:
            target.check(data)
        except Exception as error:
            # The shortest input is kept for each place that fails.
            places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)[-2:]]
            path = findings / f"{type(error).__name__}-{zlib.crc32(repr(places).encode()):08x}"
            if not path.exists() or len(data) < path.stat().st_size:
                path.write_bytes(data)

    options = [f"-max_total_time={seconds}", f"-dict={words}", f"-artifact_prefix={findings}/"]
    atheris.Setup([name, str(corpus), *options, "-timeout=30", "-max_len=2048", "-print_final_stats=1"], attempt)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["formulas", "replies"])
    parser.add_argument("--seconds", type=int, default=600)
    options = parser.parse_args()
    for part in "corpus", "findings":
        (_FOLDER / options.target / part).mkdir(parents=True, exist_ok=True)
    # libFuzzer ends the process that it runs in.
    fuzzer = multiprocessing.Process(target=_fuzz, args=(options.target, options.seconds))
    fuzzer.start()
    fuzzer.join()
    findings = sorted((_FOLDER / options.target / "findings").iterdir())
    for path in findings:
        print(f"{path}: {path.read_bytes()[:200]!r}")
    if findings:
        sys.exit("Fix each finding, keep it as a test, then delete its file.")
    sys.exit(fuzzer.exitcode)


if __name__ == "__main__":
    main()
