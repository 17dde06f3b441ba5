// garbage.js LIVE_MIB GARBAGE_MIB [BUFFER_KIB]: keeps so much, and makes so much garbage in cycles.
import { MIB, cycle, fillTo } from "./memory.js";

const [live, garbage, buffer = 1] = scriptArgs.slice(1).map(Number);
const kept = fillTo(live * MIB);
for (let made = 0; made < garbage * MIB; made += buffer * 1024) cycle().data = new ArrayBuffer(buffer * 1024);
print(kept.length > 0 ? "finished" : "nothing was live");
