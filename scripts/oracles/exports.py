"""Compares profiles and timelines, as other tools read them, with the events that `cat` prints."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos

Event = dict[str, Any]
BINARY = sys.argv[1]


def run(*command: str | Path) -> bytes:
    environment = {**os.environ, "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout


def same(got: object, want: object, what: str) -> None:
    if got != want:
        sys.exit(f"error: {what}: got {str(got)[:400]}, want {str(want)[:400]}")


def fields(events: list[Event], name: str) -> list[Event]:
    return [event["fields"] for event in events if event["event"] == name]


def top(trace: Path, profile: str, value: str, unit: str) -> Counter[str]:
    """The flat column of `go tool pprof -top`, by function."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "profile.pb.gz")
        run(BINARY, "convert", trace, "--to", "pprof", "--profile", profile, "-o", out)
        flags = ["-symbolize=none", "-nodefraction=0", f"-sample_index={value}", f"-unit={unit}"]
        report = run("go", "tool", "pprof", "-top", *flags, out).decode()
    flat: Counter[str] = Counter()
    for row in report.split("cum%\n")[1].splitlines():
        columns = row.split(maxsplit=5)
        name = columns[5].removesuffix(" (inline)").removesuffix(" (partial-inline)")
        flat[name] += int(columns[0].rstrip("nsB"))
    return +flat


def check_profiles(trace: Path, events: list[Event]) -> Iterator[str]:
    """Yields the name of each profile that has been compared."""
    symbols = sorted(fields(events, "SymbolTableEntry"), key=lambda symbol: symbol["inline_depth"])
    innermost = {hex(symbol["addr"]): symbol["symbol_name"] for symbol in symbols}
    metadata = fields(events, "SegmentMetadataEvent")[0]["entries"]
    for source, profile, unit in [(0, "cpu", "ns"), (1, "switches", "count")]:
        samples = [sample for sample in fields(events, "CpuSampleEvent") if sample["source"] == source]
        if not samples:
            continue
        leaves = [sample["callchain"][0] for sample in samples if sample["callchain"]]
        weight = round(1e9 / int(metadata["cpu.profile.frequency_hz"])) if source == 0 else 1
        want = Counter(innermost.get(leaf, leaf) for leaf in leaves)
        got = top(trace, profile, profile, unit)
        same(dict(got), {name: count * weight for name, count in want.items()}, f"{profile} by leaf")
        print(f"{trace.name}: {profile}: {len(samples)} samples in {len(got)} functions")
        yield profile
    if sizes := [allocation["size"] for allocation in fields(events, "AllocEvent")]:
        rate = int(metadata["memory.sample_rate_bytes"])
        estimate = sum(size / -math.expm1(-size / rate) for size in sizes)
        got = top(trace, "alloc", "alloc_space", "B")
        same(abs(got.total() - estimate) < len(sizes), True, f"{got.total()} bytes near {estimate}")
        same([name for name in got if "memory_profiling" in name], [], "the profiler's own frames")
        print(f"{trace.name}: alloc: {got.total()} bytes in {len(got)} functions")
        yield "alloc"


def check_timeline(trace: Path, events: list[Event]) -> None:
    encoded = run(BINARY, "convert", trace, "--to", "perfetto", "-o", "-")
    timeline = protos.Trace.FromString(encoded)
    timeline.DiscardUnknownFields()
    same(timeline.ByteSize(), len(encoded), "bytes in fields that Perfetto knows")
    kinds = protos.TrackEvent
    tracks: dict[int, Any] = {}
    begun: dict[int, tuple[str, int]] = {}
    durations: defaultdict[str, list[int]] = defaultdict(list)
    strings: set[int] = set()
    categories: dict[int, str] = {}
    names: dict[int, str] = {}
    argument_names: set[int] = set()
    flows: set[int] = set()
    points: Counter[str] = Counter()
    for packet in timeline.packet:
        strings.update(entry.iid for entry in packet.interned_data.debug_annotation_string_values)
        categories.update((entry.iid, entry.name) for entry in packet.interned_data.event_categories)
        names.update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
        argument_names.update(entry.iid for entry in packet.interned_data.debug_annotation_names)
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            same(track.uuid in tracks, False, "a repeated track")
            same(track.parent_uuid == 0 or track.parent_uuid in tracks, True, "a known parent")
            tracks[track.uuid] = track
        if not packet.HasField("track_event"):
            continue
        event = packet.track_event
        track = tracks[event.track_uuid]
        same(track.HasField("counter"), event.type == kinds.TYPE_COUNTER, "a counter's track")
        frames = {v.string_value_iid for a in event.debug_annotations for v in a.array_values}
        same(frames - strings, set(), "frames with no name")
        same({argument.name_iid for argument in event.debug_annotations} - argument_names, set(), "arguments with no name")
        flows.update(event.flow_ids)
        same(set(event.terminating_flow_ids) - flows, set(), "flows with no start")
        if event.type == kinds.TYPE_SLICE_BEGIN:
            same(track.uuid in begun, False, "slices that overlap")
            begun[track.uuid] = (categories[event.category_iids[0]], packet.timestamp)
        elif event.type == kinds.TYPE_SLICE_END:
            category, start = begun.pop(track.uuid)
            same(packet.timestamp >= start, True, "an end after its beginning")
            durations[category].append(packet.timestamp - start)
        else:
            points[names[event.name_iid] if event.name_iid else track.name] += 1
    same(begun, {}, "slices left open")

    def times(name: str) -> list[int]:
        return [event["timestamp_ns"] for event in events if event["event"].startswith(name)]

    same(len(durations["poll"]), len(times("PollStart")), "polls")
    same(sum(durations["poll"]), sum(times("PollEnd")) - sum(times("PollStart")), "time in polls")
    same(len(durations["park"]), len(times("WorkerPark")), "parks")
    same(len(durations["span"]), len(times("SpanEnter") + times("DbQuery")), "spans")
    same(points["wake"], len(times("WakeEvent")), "wakes")
    same(points["OrderPlaced.balance"], len(times("OrderPlaced")), "points of a counter")
    same(points["TaskSpawnEvent"], len(times("TaskSpawn")), "instants")
    print(f"{trace.name}: timeline: {len(tracks)} tracks, {sum(map(len, durations.values()))} slices")


def main() -> None:
    compared: set[str] = set()
    for name in ["cpu.bin.gz", "memory.bin.gz", "spans-custom.bin.gz"]:
        trace = Path(sys.argv[2], name)
        events = [json.loads(line) for line in run(BINARY, "cat", trace).splitlines()]
        compared.update(check_profiles(trace, events))
        check_timeline(trace, events)
    same({"cpu", "alloc"} - compared, set(), "the profiles with no sample")


if __name__ == "__main__":
    main()
