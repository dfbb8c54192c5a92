"""Finds inputs on which another dial9 parser differs from tracewire, with the command line alone.

    differences.py search TRACEWIRE SEEDS PARSER...
    differences.py differs TRACEWIRE KIND PARSER... FILE

`PARSER... FILE` prints {"events": [[name, timestamp], ...], "is_sound": bool}. `search` shrinks the
first input of each kind of difference, with `differs` as the test, and prints it.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path


def output(*command: str) -> bytes:
    return subprocess.run(command, capture_output=True, check=False).stdout


def difference(tracewire: str, parser: list[str], file: str) -> str | None:
    """The kind of difference that the file shows, if any."""
    verdict = json.loads(output(tracewire, "check", "--json", "--format", "dial9", file))
    printed = output(*parser, file)
    if not printed:
        return "it crashes"
    theirs = json.loads(printed)
    if verdict["status"] != "ok":
        return f"it accepts what is {verdict['error'] or verdict['status']}" if theirs["is_sound"] else None
    if not theirs["is_sound"]:
        return "it refuses a sound trace"
    lines = output(tracewire, "cat", "--format", "dial9", file).splitlines()
    if [json.loads(line).get("timestamp_ns") for line in lines] != [time for _, time in theirs["events"]]:
        return "it has other events or times"
    return None


def search(tracewire: str, seeds: int, parser: list[str]) -> None:
    found: dict[str, bytes] = {}
    with tempfile.TemporaryDirectory() as folder:
        for seed in map(str, range(seeds)):
            odd, plain, broken, small = (f"{folder}/{name}-{seed}" for name in ("odd", "plain", "broken", "small"))
            for step in (
                ["generate", "--odd", "--events", "4", "-o", odd],
                ["generate", "--events", "4", "-o", plain],
                ["mutate", plain, "--damage", "-o", broken],
            ):
                subprocess.run([tracewire, *step, "--seed", seed], check=True, capture_output=True)
            for file in (odd, plain, broken):
                kind = difference(tracewire, parser, file)
                if kind is None or kind in found:
                    continue
                test = [sys.executable, __file__, "differs", tracewire, kind, *parser]
                subprocess.run([tracewire, "shrink", file, "-o", small, "--", *test], check=True, capture_output=True)
                found[kind] = Path(small).read_bytes()
                Path(small).unlink()
                print(f"seed {seed}: {kind}, in {len(found[kind])} bytes: {found[kind].hex(' ')}", flush=True)
    if sum(len(trace) < 100 for trace in found.values()) < 2:
        sys.exit("error: fewer than two differences shrank to under 100 bytes")


if __name__ == "__main__":
    mode, tracewire, choice, *rest = sys.argv[1:]
    if mode == "search":
        search(tracewire, int(choice), rest)
    else:
        sys.exit(difference(tracewire, rest[:-1], rest[-1]) != choice)
