print(`heap limit: ${heapLimit / 2 ** 20} MiB, worker threads: ${workerThreads}`);
