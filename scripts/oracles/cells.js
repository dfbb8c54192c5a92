// Drives the prototype's script, which exports nothing and leaves two sizes and a class undefined.
//
//     node cells.js SCRIPT check WRITER    it must read back what WRITER makes of a JSON array
//     node cells.js SCRIPT write KIND OUT  it writes a million cells: (rows|shuffled)-(ascii|unicode)
//     node cells.js SCRIPT time FILE       prints its sum, and its fewest CPU nanoseconds, for FILE
'use strict';
const assert = require('node:assert');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');

const [script, command, ...args] = process.argv.slice(2);
const source = fs.readFileSync(script, 'utf8');

function load(text, Hasher, [bitmap, payload] = [512, 2048]) {
  const body = `const BITMAP_SIZE = ${bitmap}, INT_PAYLOAD_SIZE = ${payload};
    ${text}
    return { encode, decodeAndIterate };`;
  return new Function('Hasher', 'console', body)(Hasher, { log() {} });
}

class Sum {
  digest = 0.0;
  update(number) { this.digest += number; }
}

class List {
  digest = [];
  update(cell) { this.digest.push(cell); }
}

const WORDS = {
  ascii: ['sched_switch', 'cpu_idle', 'binder transaction', 'R+', 'kworker/u16:', 'DrawFrame'],
  unicode: ['sched_switch', 'naïve', 'Привет', '日本語', 'line\nbreak', '😀 ok'],
};

// Integers, floats and strings, a third each: in turn, as a table's rows have them, or shuffled.
function mixed(count, kind) {
  const [order, alphabet] = kind.split('-');
  const words = WORDS[alphabet];
  let state = 6;
  const below = (end) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * end);
  };
  const kinds = [
    () => below(1e6),
    () => 3e9 + below(1e6) / 4,
    () => words[below(words.length)] + below(100),
  ];
  return Array.from({ length: count }, (_, at) => kinds[order === 'rows' ? at % 3 : below(3)]());
}

const arrayBuffer = (bytes) => new Uint8Array(bytes).buffer;

function check(writer) {
  // The script hashes only a string's length. Have it hand over the string.
  const listing = source.replace('hasher.update(cell.length)', 'hasher.update(cell)');
  const edges = [0, -1, 1.5, -5e9, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 5e-324, 1e300, '', '12', ' ', '\ufeffb'];
  const tables = [[], [7], edges, ['x'.repeat(1e5)], Array(504).fill(''), mixed(2e4, 'shuffled-unicode')];
  for (const sizes of [[512, 2048], [32, 128], [4096, 8192]]) {
    const read = (cells) => {
      const options = { input: JSON.stringify(cells), maxBuffer: 1 << 28 };
      const bytes = execFileSync(writer, sizes.map(String), options);
      return load(listing, List, sizes).decodeAndIterate(arrayBuffer(bytes));
    };
    tables.forEach((cells) => assert.deepStrictEqual(read(cells), [cells.length, cells]));
    // The one value that it cannot read, whoever writes it: see docs/cells.md.
    assert.deepStrictEqual(read(['\ufeffa']), [1, ['a']]);
  }
  console.log(`the prototype reads ${tables.length} tables in 3 layouts`);
}

function time(file) {
  const { decodeAndIterate } = load(source, Sum);
  const buffer = arrayBuffer(fs.readFileSync(file));
  let sum;
  const rounds = Array.from({ length: 60 }, () => {
    const start = process.cpuUsage();
    [, sum] = decodeAndIterate(buffer);
    const { user, system } = process.cpuUsage(start);
    return (user + system) * 1000;
  });
  console.log(sum, Math.min(...rounds));
}

function write(kind, out) {
  fs.writeFileSync(out, Buffer.from(load(source, Sum).encode(mixed(1e6, kind))));
}

({ check, time, write })[command](...args);
