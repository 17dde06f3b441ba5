// workers.js KIND...: a worker for each kind of leak. Prints how many have caught their error and gone on.
import * as os from "os";

const kinds = scriptArgs.slice(1);
// Messages need memory, and any thread can be refused while others leak. So they meet at a counter.
const arrivals = new Int32Array(new SharedArrayBuffer(4));
let finished = 0;
for (const kind of kinds) {
  const worker = new os.Worker("./worker.js");
  worker.onmessage = () => {
    worker.onmessage = null;
    if (++finished === kinds.length) print(finished, "finished");
  };
  worker.postMessage({ kind, arrivals, workers: kinds.length });
}
