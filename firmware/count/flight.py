#!/usr/bin/env python3
"""Halts a flight recorder at each instruction of an event, and reads its ring from a dump.

    flight.py TRACEWIRE PROGRAM.elf

It also prints what an event costs when it has to overwrite another.
"""

import json
import subprocess
import sys
from pathlib import Path

from count import HERTZ, WRAP
from emulator import RAM, Emulator

# The program's variables lie within these bytes, and its stack does not.
VARIABLES = 8192
PERIOD = 6400
EVENTS_IN_RING = 4096 // 16


def events_in(dump: bytes, tracewire: str, program: Path) -> list[tuple[int, int]]:
    """Returns the time and the first field of each."""
    unload = [tracewire, "record", "-", "--memory", "--elf", str(program), "-o", "-"]
    capture = subprocess.run(unload, input=dump, capture_output=True, check=True).stdout
    lines = subprocess.run([tracewire, "cat", "-", "--event", "Sample"], input=capture, capture_output=True, check=True)
    return [(event["timestamp_ns"], event["fields"]["a"]) for event in map(json.loads, lines.stdout.splitlines())]


def main(tracewire: str, program: Path) -> None:
    # The clock wraps as the ring does, and the record that tells of that is overwritten a lap later.
    start = WRAP - 2 * (EVENTS_IN_RING - 1) * PERIOD
    halted = {*range(2 * EVENTS_IN_RING - 5, 2 * EVENTS_IN_RING + 1), *range(3 * EVENTS_IN_RING - 8, 3 * EVENTS_IN_RING - 2)}
    machine, other = Emulator(program), Emulator(program)
    machine.set_clock(start)
    machine.call("setup_flight_recorder")
    dumps, costs = 0, []
    for serial in range(4 * EVENTS_IN_RING):
        machine.set_clock(start + serial * PERIOD)
        before = machine.read(RAM, VARIABLES)
        seen = {before}
        for instructions in range(1, 1000) if serial in halted else ():
            other.write(RAM, before)
            other.set_clock(start + serial * PERIOD)
            has_ended = other.halt_in("record", instructions, serial, 0)
            if (dump := other.read(RAM, VARIABLES)) not in seen:
                seen.add(dump)
                found = events_in(dump, tracewire, program)
                last = found[-1][1]
                serials = range(last + 1 - len(found), last + 1)
                if found != [((start + n * PERIOD) * 10**9 // HERTZ, n) for n in serials]:
                    sys.exit(f"error: {instructions} instructions into event {serial}, the ring has wrong events")
                if last < serial - 1 or len(found) < 0.9 * EVENTS_IN_RING:
                    sys.exit(f"error: {instructions} instructions into event {serial}, the ring has lost events")
            if has_ended:
                break
        dumps += len(seen) - 1
        costs.append(machine.call("record", serial, 0))
    if dumps < 10 * len(halted):
        sys.exit(f"error: only {dumps} states were tried")
    print(f"flight_record_instructions {sum(costs[EVENTS_IN_RING:]) / len(costs[EVENTS_IN_RING:]):.1f}")
    print(f"flight_states_read {dumps}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
