#!/usr/bin/env python3
"""Holds `tracewire` against what a recorder was asked to record, and against a faulty wire.

    link.py TRACEWIRE delivered CAPTURE     it has just the events of CAPTURE.expected, from count.py
    link.py TRACEWIRE framing CAPTURE       zlib and the package `cobs` read each of its packets
    link.py TRACEWIRE faults CAPTURE [SEED] 2,000 faults invent nothing, and each loss is reported
"""

import json
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from cobs import cobs

FAULTS_OF_EACH_KIND = 400
MOST_LOST_ON_AVERAGE = 64
BANNER = b"\r\nU-Boot SPL 2026.01\r\nStarting application ...\r\n"
GAP = b'{"event":"TraceGap"'


def cat(tracewire: str, capture: bytes) -> tuple[list[bytes], bytes]:
    """Returns the lines, and the warnings."""
    done = subprocess.run([tracewire, "cat", "--recover", "-"], input=capture, capture_output=True, check=True)
    return done.stdout.splitlines(), done.stderr


def delivered(tracewire: str, path: Path) -> None:
    lines, warnings = cat(tracewire, path.read_bytes())
    found = [(event["timestamp_ns"], *event["fields"].values()) for event in map(json.loads, lines)]
    rows = (map(int, line.split()) for line in Path(f"{path}.expected").read_text().splitlines())
    if warnings or found != [(ticks * 1000 // 64, a, b) for ticks, a, b in rows]:
        sys.exit(f"error: {path} does not have the events that were recorded")


def framing(path: Path) -> None:
    packets = [cobs.decode(run) for run in path.read_bytes().split(b"\0") if run]
    if not packets or any(zlib.crc32(packet[:-4]).to_bytes(4, "little") != packet[-4:] for packet in packets):
        sys.exit(f"error: {path} has a packet with a wrong checksum")


def damaged(capture: bytes, kind: int, random: Random) -> bytes:
    at = random.randrange(len(capture))
    flipped = bytes([capture[at] ^ 1 << random.randrange(8)])
    replaced, put = [(1, b""), (1, flipped), (64, b""), (0, BANNER), (32, b"\xff" * 32)][kind]
    return capture[:at] + put + capture[at + replaced :]


def lost_by(tracewire: str, capture: bytes, clean: list[bytes]) -> int:
    """Returns how many events are missing. Each gap must count exactly those that it stands for."""
    lines, warnings = cat(tracewire, capture)
    position, events = 0, 0
    for index, line in enumerate(lines):
        if line.startswith(GAP):
            count = json.loads(line)["fields"]["count"]
            # Only at the end is there no later packet to tell the count.
            position = len(clean) if count is None and index == len(lines) - 1 else position + count
        elif position < len(clean) and line == clean[position]:
            position, events = position + 1, events + 1
        else:
            raise ValueError(f"a false event, or a loss that is not reported: {line!r}")
    if position != len(clean) or (events < len(clean) and b"missing" not in warnings):
        raise ValueError("a loss is not reported")
    return len(clean) - events


def faults(tracewire: str, path: Path, seed: int) -> None:
    capture, random = path.read_bytes(), Random(seed)
    clean, warnings = cat(tracewire, capture)
    if warnings or len(clean) < 3000:
        sys.exit(f"error: {path} has {len(clean)} events, and these warnings: {warnings!r}")
    cases = [damaged(capture, kind, random) for kind in range(5) for _ in range(FAULTS_OF_EACH_KIND)]
    with ThreadPoolExecutor(2) as pool:
        losses = list(pool.map(lambda case: lost_by(tracewire, case, clean), cases))
    average = sum(losses) / len(losses)
    print(f"{len(losses)} faults in {len(clean)} events: no false event, and each loss counted in its place")
    print(f"a fault costs {average:.1f} events on average, and {max(losses)} at most")
    if average > MOST_LOST_ON_AVERAGE:
        sys.exit(f"error: that is over the budget of {MOST_LOST_ON_AVERAGE}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [tracewire, "delivered", capture]:
            delivered(tracewire, Path(capture))
        case [_, "framing", capture]:
            framing(Path(capture))
        case [tracewire, "faults", capture, *seed] if len(seed) <= 1:
            faults(tracewire, Path(capture), int(seed[0]) if seed else 1)
        case _:
            sys.exit(__doc__)
