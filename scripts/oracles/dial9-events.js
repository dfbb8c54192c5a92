// node dial9-events.js DECODER_JS FILE
// Prints what dial9's JavaScript decoder reads in a file, as examples/peer_events.rs does.
const { TraceDecoder } = require(process.argv[2]);

const decoder = new TraceDecoder(require("fs").readFileSync(process.argv[3]));
const events = [];
let isSound = false;
try {
  if (decoder.decodeHeader()) {
    for (let frame; (frame = decoder.nextFrame()); ) {
      if (frame.type === "event") events.push(`[${JSON.stringify(frame.name)},${frame.timestamp_ns ?? null}]`);
    }
    isSound = true;
  }
} catch {
  // It throws on what it takes for malformed.
}
console.log(`{"events":[${events}],"is_sound":${isSound}}`);
