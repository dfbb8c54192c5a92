"""Runs the conformance cases and a real trace on another machine, through both decoders.

    check.py NAME HOST_PROGRAM COMMAND...

The command must print what the host's program prints, and that must agree with expected.json.
"""

import gzip
import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parent.parent / "tests/data"
SLICE, STREAM = "s", "c"

# The AVR's memory is set in src/lib.rs. It must refuse the traces whose definitions do not fit.
AVR_BUFFER_LEN = 1024
AVR_REFUSES = {"colliding-pool-ids.bin.gz": "frame_too_large", "wide-schema.bin": "storage_full"}
# These repeat one frame a million times, which takes the simulator most of a minute.
AVR_SKIPS = {"many-headers.bin.gz", "many-resets.bin.gz"}


def run(command: list[str], decoder: str, trace: bytes) -> list[str]:
    """The lines that the program prints: one for each event, and then the verdict."""
    done = subprocess.run(command, input=decoder.encode() + trace, stdout=subprocess.PIPE, timeout=600, check=False)
    lines = done.stdout.decode(errors="replace").splitlines()
    return lines + [f"exit status {done.returncode}"] if done.returncode else lines


def is_expected(lines: list[str], expected: dict[str, Any]) -> bool:
    *events, verdict = lines
    causes = [expected["error"]] if expected["error"] else expected["status"]
    verdicts = [f"{expected['offset']} {cause.replace('limit', 'frame_too_large')}" for cause in causes]
    return verdict in verdicts and len(events) == len(expected["events"])


def traces(host: list[str]) -> Iterator[tuple[str, bytes]]:
    cases = json.loads((DATA / "conformance/expected.json").read_text())
    # This case is about gzip, which the library does not read.
    del cases["gzip-without-trailer.bin.gz"]
    for name, expected in cases.items():
        file = (DATA / "conformance" / name).read_bytes()
        trace = gzip.decompress(file) if name.endswith(".gz") else file
        if not is_expected(run(host, SLICE, trace), expected):
            sys.exit(f"error: {name}: the host disagrees with expected.json")
        yield name, trace
    yield "plain.bin", (DATA / "dial9/plain.bin").read_bytes()


def main() -> None:
    machine, host, command = sys.argv[1], [sys.argv[2]], sys.argv[3:]
    is_avr = machine.startswith("avr")
    agreed = refused = failed = 0
    for name, trace in traces(host):
        if is_avr and name in AVR_SKIPS:
            print(f"{machine}: {name} is skipped")
            continue
        if is_avr and name in AVR_REFUSES:
            verdict = run(command, STREAM, trace)[-1]
            if not verdict.endswith(AVR_REFUSES[name]):
                sys.exit(f"error: {machine}: {name} must be refused as too large, but gave: {verdict}")
            refused += 1
            continue
        wanted = run(host, SLICE, trace)
        for decoder in [STREAM] if is_avr and len(trace) >= AVR_BUFFER_LEN else [STREAM, SLICE]:
            if (found := run(command, decoder, trace)) != wanted:
                ours, theirs = next(pair for pair in zip_longest(wanted, found) if pair[0] != pair[1])
                print(f"error: {name}:\n  host: {ours}\n  {machine}: {theirs}", file=sys.stderr)
                failed += 1
                break
        else:
            agreed += 1
    print(f"{machine}: {agreed} traces decode as on the host, {failed} do not, and {refused} are refused as too large")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
