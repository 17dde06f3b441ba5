// Prints Node's heap limit in MiB, the parallelism that it reports, and how many threads it has.
const heap = Math.round(require('v8').getHeapStatistics().heap_size_limit / 2 ** 20);
const threads = require('fs').readdirSync('/proc/self/task').length;
console.log(`${heap} ${require('os').availableParallelism()} ${threads}`);
