// leak.js KIND...: one leak after the other. Prints the MiB that were resident at each error.
import { leak } from "./leaks.js";
import { MIB, resident } from "./memory.js";

print(scriptArgs.slice(1).map((kind) => leak(kind, () => Math.floor(resident() / MIB))).join(" "));
