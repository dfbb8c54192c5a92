"""ctf.py BINARY TRACE...: holds what `cat` prints of each directory against babeltrace2's reading.

ctf.py --print TRACE: prints that reading, with each event's name, time and payload.
"""

import json
import math
import os
import struct
import subprocess
import sys
from collections import Counter
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from typing import Any

import bt2
from bt2._native_bt import field_string_get_length

Event = tuple[str, int | None, dict[str, Any], dict[str, Any]]


class Single(float):
    """A float of 32 bits, of which we print the fewest digits that give it back."""


def plain(field: Any) -> Any:
    if isinstance(field, bt2._StructureFieldConst):
        return {name: plain(member) for name, member in field.items()}
    if isinstance(field, bt2._VariantFieldConst):
        return {field.cls[list(field.cls)[field.selected_option_index]].name: plain(field.selected_option)}
    if isinstance(field, bt2._ArrayFieldConst):
        return [plain(element) for element in field]
    if isinstance(field, bt2._StringFieldConst):
        # For an empty string, babeltrace2 2.0.4 has the right length, but the text of an earlier event.
        return str(field) if field_string_get_length(field._ptr) else ""
    if isinstance(field, bt2._SinglePrecisionRealFieldConst):
        return Single(field)
    return float(field) if isinstance(field, bt2._RealFieldConst) else int(field)


def theirs(trace: str) -> list[Event]:
    events = []
    for message in bt2.TraceCollectionMessageIterator(trace):
        if isinstance(message, bt2._EventMessageConst):
            event, stream = message.event, message.event.stream.cls
            time = message.default_clock_snapshot.ns_from_origin if stream.default_clock_class else None
            packet = event.packet.context_field if stream.supports_packets else None
            scopes: list[Any] = [plain(it) if it else {} for it in (event.payload_field, packet, event.common_context_field, event.specific_context_field)]
            events.append((event.name, time, scopes[0], scopes[1] | scopes[2] | scopes[3]))
    return events


def agrees(ours: Any, other: Any) -> bool:
    if isinstance(other, dict):
        return list(ours) == list(other) and all(agrees(ours[key], other[key]) for key in other)
    if isinstance(other, list):
        ours = list(bytes.fromhex(ours)) if isinstance(ours, str) else ours
        return len(ours) == len(other) and all(map(agrees, ours, other))
    if isinstance(other, float):
        ours = struct.unpack("f", struct.pack("f", float(ours)))[0] if isinstance(other, Single) else float(ours)
        return bool(ours == other or math.isnan(ours) and math.isnan(other))
    return bool(ours == other)


def main() -> None:
    counts = Counter[str]()
    for trace in sys.argv[2:]:
        printed = subprocess.run([sys.argv[1], "cat", trace], check=True, capture_output=True).stdout
        ours = [event for event in map(json.loads, printed.splitlines()) if event["event"] != "TraceGap"]
        try:
            with ProcessPoolExecutor(1, initializer=partial(os.close, 2)) as process:
                others = process.submit(theirs, trace).result()
        except Exception as error:
            # It aborts on some of the generated traces, though they are sound.
            if "/generated/" not in trace:
                raise
            counts[f"traces that babeltrace2 {'aborts on' if isinstance(error, BrokenExecutor) else 'refuses'}"] += 1
            continue
        if len(ours) != len(others):
            sys.exit(f"{trace}: we have {len(ours)} events, and babeltrace2 has {len(others)}")
        for event, (name, time, fields, meta) in zip(ours, others, strict=True):
            # babeltrace2 scales cycles through a double.
            is_on_time = event.get("timestamp_ns") == time or abs(event["timestamp_ns"] - time) <= 2
            if not (is_on_time and agrees([event["event"], event["fields"], event.get("meta", {})], [name, fields, meta])):
                sys.exit(f"{trace}: we have {event}, and babeltrace2 has {(name, time, fields, meta)}")
        counts.update({"traces": 1, "events that agree": len(ours)})
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    if 3 * counts["traces"] < len(sys.argv[2:]):
        sys.exit("babeltrace2 has read under a third of the traces")


if sys.argv[1] == "--print":
    print(*(json.dumps(event[:3]) for event in theirs(sys.argv[2])), sep="\n")
else:
    main()
