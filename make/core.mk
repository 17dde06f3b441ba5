# The library: src, capi, include and c-tests.

CORE_BENCHMARKS := $(addprefix target/benches/core/,queries calls sleeps scale peers)
JVM := target/fetched/jdk25/lib/jvm
# Debian 12's libuv is too old to have uv_get_available_memory.
PEER_LIBUV := target/fetched/libuv-1.52
conda.libuv-1.52 := libuv=1.52.1

packages.test-core += $(call unless_quick,numactl)
packages.bench-core += $(packages.build) g++ strace
packages.bench-guest += $(packages.bench-core) $(packages.guest)

test-core: ## Test the library: src, capi, include and c-tests

prepare-core: harnesses target/fetched/jdk25 $(addprefix target/tests/,core/figures core/parts core/watcher \
  support/driver support/litter heap-guard/fill) $(CORE_BENCHMARKS)

other-tests-core: harnesses
	KEEP_DESCRIPTORS=1 $(SYSTEM_TESTS) core::queries::
	$(CARGO) test --release $(APART) tests/core/loom/Cargo.toml
	cd $(CMAKE_DIR) && ctest --output-on-failure --no-tests=error

$(CORE_BENCHMARKS): FLAGS = $(WITH_OSLIMITS)
target/benches/core/peers: target/benches/core/librust_peer.a target/fetched/jdk25 $(PEER_LIBUV)
target/benches/core/peers: FLAGS += -isystem $(JVM)/include -isystem $(JVM)/include/linux -isystem $(PEER_LIBUV)/include \
  $(@D)/librust_peer.a $(PEER_LIBUV)/lib/libuv.so -L$(JVM)/lib/server -ljvm \
  -Wl,-rpath,'$$ORIGIN/../../../$(PEER_LIBUV)/lib:$$ORIGIN/../../../$(JVM)/lib/server'

target/benches/core/librust_peer.a: benches/core/rust_peer.rs
	rustc --edition 2024 -O -D warnings --crate-type staticlib $< --out-dir $(@D)

bench-core: $(CORE_BENCHMARKS) ## Time the queries beside their peers
	@target/benches/core/peers
	@ROUNDS=9 target/benches/core/peers 2000
	@target/benches/core/queries
	@target/benches/core/calls
	@benches/core/system-calls target/benches/core/peers target/benches/core/calls
	@target/benches/core/scale target/benches/core/trees
	@benches/core/sizes

.PHONY: bench-guest

bench-guest: $(CORE_BENCHMARKS) ## Time the queries under real limits in a guest, on cgroup v2 and v1
	@benches/in-guest 'benches/core/system-calls target/benches/core/peers; target/benches/core/peers' 1 2
	@benches/in-guest 'benches/core/system-calls target/benches/core/calls; target/benches/core/calls' 1 10
	@benches/in-guest benches/core/cgroup-lock
