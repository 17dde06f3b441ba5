# The tests that need a guest with NUMA nodes.

packages.test-nodes += $(packages.test-kernel) numactl

.PHONY: test-nodes

test-nodes: harnesses target/probes/driver target/probes/heap_guard_fill ## Test a process that is confined to one of two NUMA nodes, in QEMU
	@$(NEED)
	GUEST_NODES=2 GUEST_CPUS=2 GUEST_MEMORY=2048 SUITES=queries:node tests/kernel/run

test-all: test-nodes
