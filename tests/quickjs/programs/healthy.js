// healthy.js WORK LIVE_MIB MIB: beside so much live data, does one kind of work with so much more.
import { MIB, cycle, fillTo } from "./memory.js";

const [live, bytes] = scriptArgs.slice(2).map((mebibytes) => mebibytes * MIB);
const tree = (depth) => (depth ? [tree(depth - 1), tree(depth - 1)] : {});
const repeat = (times, work) => {
  for (let index = 0; index < times; index++) work(index);
};
const row = (length) => {
  const array = [];
  while (array.length < length) array.push(array.length);
  return array;
};

// An object with one property takes about 128 bytes, and an element of an array 16.
const works = {
  trees: () => repeat(bytes / MIB, () => tree(12)),
  strings: () => repeat(bytes / 128, (index) => `${index} of ${bytes}`.toUpperCase()),
  cycles: () => repeat(bytes / 128, cycle),
  rows: () => Array.from({ length: bytes / 160000 }, () => row(10000)),
  array: () => row(bytes / 16),
  // These take all of that memory and free it again, ten times.
  waves: () => repeat(10, () => Array.from({ length: bytes / 128 }, (_, index) => ({ index }))),
  buffers: () => repeat(10, () => [new Uint8Array(bytes), {}]),
};

const kept = fillTo(live);
works[scriptArgs[1]]();
print("finished");
