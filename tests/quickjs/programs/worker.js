import * as os from "os";
import { leak } from "./leaks.js";

const parent = os.Worker.parent;
parent.onmessage = ({ data: { kind, arrivals, workers } }) => {
  const meet = (round) => {
    Atomics.add(arrivals, 0, 1);
    while (Atomics.load(arrivals, 0) < round * workers) os.sleep(5);
  };
  meet(1);
  leak(kind, () => {});
  meet(2);
  // More than the reserve for all of them together, so the leaks' memory must have come back.
  const kept = Array.from({ length: 5000 }, () => new ArrayBuffer(1024));
  meet(3);
  parent.postMessage(kept.length);
  parent.onmessage = null;
};
