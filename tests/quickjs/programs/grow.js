// grow.js MIB WAY...: grows one buffer to that size, in each way.
import { MIB } from "./memory.js";

const bytes = scriptArgs[1] * MIB, piece = "x".repeat(1024);
// An element of an array takes 16 bytes.
const ways = {
  push() {
    const array = [];
    while (array.length < bytes / 16) array.push(1, 2, 3, 4, 5, 6, 7, 8);
    return array.length * 16;
  },
  index() {
    const array = [];
    for (let index = 0; index < bytes / 16; index++) array[index] = index;
    return array.length * 16;
  },
  append() {
    let text = "";
    while (text.length < bytes) text += "x".repeat(16384);
    return text.length;
  },
  join: () => new Array(bytes / 1024).fill(piece).join("").length,
  wide_join: () => new Array(bytes / 2048).fill("€".repeat(1024)).join("").length * 2,
  stringify: () => JSON.stringify(new Array(bytes / 1024).fill(piece)).length,
  replace: () => "x".repeat(bytes / 1024).replaceAll("x", piece).length,
  typed_array: () => new Uint8Array(bytes).length,
};
for (const way of scriptArgs.slice(2)) {
  if (ways[way]() < bytes) throw new Error(`${way} fell short`);
}
print("finished");
