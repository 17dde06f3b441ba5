import { MIB, cycle } from "./memory.js";

const each = (make) => (kept) => {
  for (;;) kept.push(make(kept.length));
};

// Each fills an array until that throws.
const kinds = {
  objects: each((index) => ({ index })),
  cycles: each(cycle),
  closures: each((index) => () => index),
  strings: each((index) => "x".repeat(200) + index),
  short_strings: each((index) => "x" + index),
  numbers: each((index) => index),
  arrays: each((index) => new Array(1000).fill(index)),
  large_arrays: each((index) => {
    const array = [];
    while (array.length < 100000) array.push(index);
    return array;
  }),
  buffers: each(() => new Uint8Array(MIB)),
  shared_buffers: each(() => new SharedArrayBuffer(MIB)),
  shapes: each((index) => ({ ["key" + index]: index })),
  columns(kept) {
    while (kept.length < 100) kept.push([]);
    for (;;) kept.forEach((column) => column.push(1, 2, 3, 4, 5, 6, 7, 8));
  },
  map(kept) {
    for (const map = (kept[0] = new Map()); ; ) map.set(map.size, 0);
  },
  properties(kept) {
    for (let index = 0; ; index++) kept["key" + index] = index;
  },
  appends(kept) {
    for (kept[0] = ""; ; ) kept[0] += "x".repeat(10000);
  },
};

// Leaks until that throws. Returns what the handler does, which runs before the leak is dropped.
export function leak(kind, handler) {
  const kept = [];
  try {
    kinds[kind](kept);
  } catch (error) {
    if (error.message !== "out of memory") throw error;
    return handler();
  }
}
