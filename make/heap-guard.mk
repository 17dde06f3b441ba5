# What the heap guard's suites and benchmark need.

GUARD_PROBES := $(addprefix target/probes/heap_guard_,fill fits mix outgrows) target/probes/litter

test-kernel: $(GUARD_PROBES)

packages.soak += $(packages.test-kernel)
packages.bench-heap-guard += $(packages.examples) valgrind

.PHONY: soak bench-heap-guard

soak: examples $(GUARD_PROBES) ## Run the heap guard in 400 random mixes on real kernels
	@$(NEED)
	GUESTS='6.1-v1 6.1-hybrid 6.1-v2 6.12-v2' GUEST_CPUS=4 GUEST_MEMORY=2048 SUITES=soak-slow tests/kernel/run

bench-heap-guard: examples ## Measure the heap guard's cost in Lua, on two threads, and for large blocks
	@$(NEED)
	@mkdir -p $(BENCH_DIR)
	$(BENCH_CXX) benches/heap_guard.cpp $(BENCH_LINK) -o $(BENCH_DIR)/heap_guard
	@OSLIMITS_MEMORY_LIMIT=256m $(BENCH_DIR)/heap_guard
	@echo && benches/heap-guard

bench: bench-heap-guard
