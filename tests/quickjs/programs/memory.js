import * as std from "std";

export const MIB = 1 << 20;

// The process's resident anonymous memory, in bytes.
export function resident() {
  const file = std.open("/proc/self/status", "r");
  const status = file.readAsString();
  file.close();
  return /RssAnon:\s*(\d+)/.exec(status)[1] * 1024;
}

export function cycle() {
  const object = { self: null };
  object.self = object;
  return object;
}

// Returns a list of objects that is long enough for the process to have that many bytes resident.
export function fillTo(bytes) {
  const kept = [];
  while (resident() < bytes) kept.push(Array.from({ length: 2000 }, (_, index) => ({ index })));
  return kept;
}
