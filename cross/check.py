"""Runs the conformance cases and a real trace on another machine, through both decoders, or three CTF streams.

    check.py dial9|ctf TARGET HOST_PROGRAM COMMAND...

The command must print what the host's program prints, and that must agree with expected.json.
"""

import gzip
import json
import subprocess
import sys
from collections import Counter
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


def cases(host: list[str]) -> Iterator[tuple[str, bytes, list[str]]]:
    """Each trace's name and bytes, and what the host prints for it."""
    rulings = json.loads((DATA / "conformance/expected.json").read_text())
    # This case is about gzip, which the library does not read.
    del rulings["gzip-without-trailer.bin.gz"]
    for name, expected in rulings.items():
        file = (DATA / "conformance" / name).read_bytes()
        trace = gzip.decompress(file) if name.endswith(".gz") else file
        lines = run(host, SLICE, trace)
        if not is_expected(lines, expected):
            sys.exit(f"error: {name}: the host disagrees with expected.json")
        yield name, trace, lines

    # Its offsets pass 65,535, which those of no small case do.
    trace = (DATA / "dial9/plain.bin").read_bytes()
    lines = run(host, SLICE, trace)
    if lines[-1] != f"{len(trace)} ok":
        sys.exit("error: plain.bin does not decode on the host")
    yield "plain.bin", trace, lines


def ctf_cases(compiler: Path) -> Iterator[tuple[str, bytes]]:
    """Each stream's name, and its bytes behind its table."""
    for name in ("zephyr-shaped/channel0_0", "barectf-bits/stream", "lttng-threads/c_0"):
        stream = DATA / "ctf" / name
        table = subprocess.run([compiler], input=stream.with_name("metadata").read_bytes(), stdout=subprocess.PIPE, check=True).stdout
        yield name, len(table).to_bytes(2, "little") + table + stream.read_bytes()


def agrees(name: str, wanted: list[str], found: list[str]) -> bool:
    """Prints the first line that differs, if any does."""
    for host_line, line in zip_longest(wanted, found):
        if line != host_line:
            print(f"error: {name}\n  wanted: {host_line}\n  found:  {line}", file=sys.stderr)
            return False
    return True


def dial9(host: list[str], command: list[str], is_avr: bool) -> Iterator[str]:
    for name, trace, wanted in cases(host):
        if is_avr and name in AVR_SKIPS:
            result = "skipped"
        elif is_avr and name in AVR_REFUSES:
            verdict = run(command, STREAM, trace)[-1].split()[-1]
            result = "refused as too large" if agrees(name, [AVR_REFUSES[name]], [verdict]) else "failed"
        else:
            decoders = [STREAM] if is_avr and len(trace) >= AVR_BUFFER_LEN else [STREAM, SLICE]
            is_same = all(agrees(name, wanted, run(command, decoder, trace)) for decoder in decoders)
            result = "as on the host" if is_same else "failed"
        yield result


def ctf(host: list[str], command: list[str]) -> Iterator[str]:
    for name, trace in ctf_cases(Path(host[0]).with_name("table")):
        wanted = run(host, "", trace)
        yield "as on the host" if wanted[-1].endswith(" ok") and agrees(name, wanted, run(command, "", trace)) else "failed"


def main() -> None:
    _, name, target, host, *command = sys.argv
    results = Counter(ctf([host], command) if name == "ctf" else dial9([host], command, target.startswith("avr")))
    print(f"{target}, {name}:", ", ".join(f"{count} {result}" for result, count in results.items()))
    sys.exit("failed" in results)


if __name__ == "__main__":
    main()
