# What the heap guard's suites and benchmark need.

GUARD_PROBES := $(addprefix target/probes/guard_,fill fits litter mix outgrows)

test-kernel: $(GUARD_PROBES)

packages.test-kernel += qemu-user
packages.soak += $(packages.test-kernel)
packages.bench-guard += $(packages.examples) valgrind

.PHONY: soak bench-guard

soak: examples $(GUARD_PROBES) ## Run the heap guard in 400 random mixes on real kernels
	@$(NEED)
	GUESTS='6.1-v1 6.1-hybrid 6.1-v2 6.12-v2' GUEST_CPUS=4 GUEST_MEMORY=2048 SUITES=soak-slow tests/kernel/run

bench-guard: examples ## Measure the heap guard's cost in Lua, on two threads, and for large blocks
	@$(NEED)
	@mkdir -p $(BENCH_DIR)
	$(BENCH_CXX) benches/charge.cpp $(BENCH_LINK) -o $(BENCH_DIR)/charge
	@OSLIMITS_MEMORY_LIMIT=256m $(BENCH_DIR)/charge
	@echo && benches/heap-guard

bench: bench-guard
