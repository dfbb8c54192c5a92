#!/usr/bin/env python3
"""Prints what a recorder costs on a Cortex-M4, in instructions and in bytes for each event.

    count.py PREFIX PROGRAM.elf [CAPTURE_OUT]

The program exports `setup()`, `record(a, b)`, `drain()` and `transmit(bytes, len)`. CAPTURE_OUT
gets what the steady run sent, and CAPTURE_OUT.expected a line `TICKS A B` for each of its events.
"""

import sys
from pathlib import Path
from random import Random

from emulator import EmulationError, Emulator

HERTZ = 64_000_000
WRAP = 1 << 32
START = WRAP - HERTZ
DRAIN_TICKS = HERTZ // 100


def boot(program: Path) -> Emulator:
    machine = Emulator(program)
    machine.set_clock(START)
    machine.call("setup")
    return machine


class Run:
    """Small events at an even rate, with a drain every 10 ms."""

    def __init__(self, program: Path, rate: int, seconds: int) -> None:
        machine, random = boot(program), Random(1)
        self.events: list[tuple[int, int, int]] = []
        self.recording = self.draining = 0
        period = HERTZ // rate
        step = min(period, DRAIN_TICKS)
        for elapsed in range(step, seconds * HERTZ + 1, step):
            machine.set_clock(START + elapsed)
            if elapsed % period == 0:
                a, b = random.randrange(100), random.randrange(100)
                self.events.append((START + elapsed, a, b))
                self.recording += machine.call("record", a, b)
            if elapsed % DRAIN_TICKS == 0:
                self.draining += machine.call("drain")
        self.sent = machine.sent
        if len(self.sent) < len(self.events):
            raise EmulationError("less than a byte an event was sent: is `transmit` inlined?")


def worst_record(program: Path) -> int:
    """Returns the dearest `record` among long pauses, wide integers and full buffers."""
    machine, random = boot(program), Random(2)
    now, worst = START, 0

    def any_width() -> int:
        return random.getrandbits(random.randint(0, 32))

    def record(pause: int, widest: bool) -> None:
        nonlocal now, worst
        now += pause
        machine.set_clock(now)
        a, b = (WRAP - 1, WRAP - 1) if widest else (any_width(), any_width())
        worst = max(worst, machine.call("record", a, b))

    for widest in (False, True):
        # A pause of WRAP - 1 all but always crosses a wrap. None stands for pauses of any width.
        for pause in (0, None, WRAP - 1):
            for recovery in ("no pause", "shortest wrap", "longest wrap"):
                for _ in range(2000):
                    record(any_width() if pause is None else pause, widest)
                machine.call("drain")
                pauses = {"no pause": 0, "shortest wrap": -now % WRAP, "longest wrap": WRAP - 1}
                record(pauses[recovery], widest)
                # These events also move the place in the buffer at which the next stretch starts.
                for _ in range(random.randrange(100, 300)):
                    record(random.choice((0, any_width(), WRAP - 1)), random.random() < 0.5)
                    if random.random() < 0.1:
                        machine.call("drain")
    return worst


def main(prefix: str, program: Path, capture: str | None) -> None:
    steady = Run(program, rate=10_000, seconds=2)
    quiet = Run(program, rate=10, seconds=60)
    worst = worst_record(program)
    if capture:
        Path(capture).write_bytes(steady.sent)
        lines = (f"{ticks} {a} {b}\n" for ticks, a, b in steady.events)
        Path(capture + ".expected").write_text("".join(lines))
    events = len(steady.events)
    print(f"{prefix}record_instructions {steady.recording / events:.1f}")
    print(f"{prefix}record_and_drain {(steady.recording + steady.draining) / events:.1f}")
    print(f"{prefix}wire_bytes {len(steady.sent) / events:.2f}")
    print(f"{prefix}record_worst {worst}")
    print(f"{prefix}quiet_wire_bytes {len(quiet.sent) / len(quiet.events):.2f}")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        main(sys.argv[1], Path(sys.argv[2]), sys.argv[3] if len(sys.argv) == 4 else None)
    except (EmulationError, OSError) as error:
        sys.exit(f"error: {sys.argv[2]}: {error}")
