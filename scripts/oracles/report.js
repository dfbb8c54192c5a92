// node report.js BINARY ANALYZE_JS FILE: see scripts/compare-report.
"use strict";
const { execFileSync } = require("node:child_process");

const [binary, peer, file] = process.argv.slice(2);
let compared = 0;

function near(what, ours, theirs, tolerance = 0) {
  compared += 1;
  if (!(Math.abs(ours - theirs) <= tolerance)) {
    console.log(`${what}: ${ours}, where analyze.js has ${theirs}`);
    process.exitCode = 1;
  }
}

// The peer's histograms keep three digits, and our percentiles are within half a percent.
function sameDurations(what, ours, theirs) {
  near(`count of ${what}`, ours.count, theirs.count);
  for (const [key, percent] of [["p50_ns", 50], ["p99_ns", 99], ["max_ns", 100]]) {
    // The peer rounds a rank to the nearest, and we round it up.
    const rank = Math.ceil((percent * ours.count) / 100);
    near(`${key} of ${what}`, ours[key], theirs.percentile((100 * rank) / ours.count), ours[key] * 0.01 + 1);
  }
}

function compare({ intervals, busy, profiles }, theirs) {
  for (const [name, histogram] of theirs.pollDurationByLoc) {
    sameDurations(`polls of ${name}`, intervals.poll.names[name], histogram);
  }
  // What the peer calls a span runs from the first visit to the last.
  for (const [name, histogram] of theirs.spanStats) {
    sameDurations(`span ${name}`, intervals.lifetime?.names[name] ?? intervals.span.names[name], histogram);
  }
  sameDurations("wake delays", intervals.ready, theirs.schedDelayHist);
  theirs.longPolls.slice(0, 3).forEach(({ dur, poll }, rank) => {
    const ours = intervals.poll.longest[rank];
    near(`long poll ${rank}`, ours.duration_ns, dur);
    near(`task of long poll ${rank}`, ours.task_id, poll.taskId);
    near(`switches in long poll ${rank}`, ours.profiles.switches?.samples ?? 0, poll.schedSamples?.length ?? 0);
  });
  for (const id of theirs.workerIds) {
    const ours = busy.find(({ name }) => name === `worker ${id}`);
    near(`load of worker ${id}`, ours.busy_ns / ours.known_ns, theirs.workerSpans[id].utilization, 0.001);
  }
  near("CPU samples", profiles.cpu?.samples ?? 0, theirs.onCpuSampleCount);
  near("switches in polls", profiles.switches?.samples ?? 0, theirs.offCpuInPollCount);
  const memory = theirs.memory.summary;
  near("allocations", profiles.alloc_space?.samples ?? 0, memory.totalAllocCount);
  near("allocated bytes", profiles.alloc_space?.total ?? 0, memory.estimatedTotalBytes, 1);
  near("live allocations", profiles.inuse_space?.samples ?? 0, memory.leakedCount);
}

function seconds(program, ...words) {
  const start = performance.now();
  execFileSync(program, words, { stdio: "ignore" });
  return (performance.now() - start) / 1000;
}

require(peer).analyzeTraces(file).then((theirs) => {
  compare(JSON.parse(execFileSync(binary, ["report", "--json", file], { maxBuffer: 1 << 30 })), theirs);
  console.log(`compared ${compared} figures`);
  const runs = Array.from({ length: 5 }, () => [seconds(binary, "report", file), seconds(process.execPath, peer, file)]);
  const [ours, peers] = [0, 1].map((side) => Math.min(...runs.map((run) => run[side])));
  console.log(`${ours.toFixed(2)} s, where analyze.js takes ${peers.toFixed(2)} s: ${(peers / ours).toFixed(1)} times as fast`);
});
