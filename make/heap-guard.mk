# The heap guard, and the Boehm, Lua and V8 embeddings.

packages.examples += $(packages.harnesses) libgc-dev liblua5.4-dev
packages.example-v8 += $(packages.examples)
packages.test-heap-guard += lua5.4
packages.bench-heap-guard += $(packages.examples) valgrind

# $(call build_examples,NODE_PREFIX)
define build_examples
cmake -S examples -B target/examples --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_PREFIX_PATH="$(CURDIR)/target/examples/prefix" -DNODE_PREFIX="$(1)"
MAKEFLAGS=-s cmake --build target/examples --parallel 2
endef

.PHONY: examples-prefix examples example-v8

examples-prefix: build
	@PREFIX=target/examples/prefix DESTDIR= packaging/install

examples: examples-prefix ## Build the Boehm and Lua embeddings into target/examples
	@$(NEED)
	$(call build_examples,)

example-v8: examples target/fetched/node20 ## Build the V8 embedding too, with conda-forge's libnode
	$(call build_examples,$$(realpath target/fetched/node20))

test-heap-guard: ## Test the heap guard: src/heap_guard, src/ledger, and examples/boehm, lua and v8

prepare-heap-guard: example-v8 $(addprefix target/tests/heap-guard/,fill fits mix outgrows) target/tests/support/litter \
  target/benches/heap-guard/threads

target/benches/heap-guard/threads: FLAGS = $(WITH_OSLIMITS)

bench-heap-guard: examples target/benches/heap-guard/threads ## Measure its cost in Lua, on two threads, and for large blocks
	@OSLIMITS_MEMORY_LIMIT=256m target/benches/heap-guard/threads
	@echo && benches/heap-guard/lua
