// Keeps all that it allocates, until the embedder ends it.
const data = [];
for (;;) data.push(new Array(1000).fill(data.length));
