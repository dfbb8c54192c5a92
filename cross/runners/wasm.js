// Runs a WebAssembly program with this process's input and output.

const fs = require("node:fs");

const memory = (address, len) => new Uint8Array(program.exports.memory.buffer, address, len);
const runner = {
  read: (address, len) => fs.readSync(0, memory(address, len)),
  write: (address, len) => fs.writeFileSync(1, memory(address, len)),
};
const code = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
const program = new WebAssembly.Instance(code, { runner });
program.exports.start();
