# Benchmarks. They print Markdown tables, and assert nothing about time.

BENCH_DIR := target/bench
BENCH_CXX = $(CXX) -std=c++17 -O2 -Wall -Wextra -Werror -pthread -Iinclude
BENCH_LINK := -Ltarget/release -loslimits -Wl,-rpath,'$$ORIGIN/../release'
JVM_DIR := target/jdk25
# The peer of the benchmarks, and the control of the port's tests.
NEED_LIBUV := scripts/need-conda libuv-1.52 libuv=1.52.1

packages.bench-programs += $(packages.build) g++ strace valgrind
packages.bench += $(packages.bench-programs) $(packages.examples)
packages.bench-guest += $(packages.bench-programs) $(packages.test-kernel)

.PHONY: bench-programs bench bench-guest

# Debian 12's libuv is too old to have uv_get_available_memory.
bench-programs: build $(JVM_DIR)
	@$(NEED)
	@mkdir -p $(BENCH_DIR)
	$(BENCH_CXX) benches/queries.cpp $(BENCH_LINK) -o $(BENCH_DIR)/queries
	$(BENCH_CXX) benches/calls.cpp $(BENCH_LINK) -o $(BENCH_DIR)/calls
	$(BENCH_CXX) benches/sleeps.cpp $(BENCH_LINK) -o $(BENCH_DIR)/sleeps
	$(BENCH_CXX) benches/scale.cpp $(BENCH_LINK) -o $(BENCH_DIR)/scale
	$(BENCH_CXX) benches/preload.cpp -o $(BENCH_DIR)/preload
	$(CC) -shared -x c /dev/null -o $(BENCH_DIR)/libempty.so
	rustc --edition 2024 -O -D warnings --crate-type staticlib benches/rust_peer.rs --out-dir $(BENCH_DIR)
	uv=$$($(NEED_LIBUV)) && $(BENCH_CXX) benches/peers.cpp $(BENCH_LINK) \
	  -isystem $(JVM_DIR)/include -isystem $(JVM_DIR)/include/linux -isystem "$$uv/include" \
	  $(BENCH_DIR)/librust_peer.a "$$uv/lib/libuv.so" -Wl,-rpath,"$$uv/lib" \
	  -L$(JVM_DIR)/lib/server -ljvm -Wl,-rpath,'$$ORIGIN/../jdk25/lib/server' -o $(BENCH_DIR)/peers

bench: bench-programs examples ## Time the queries beside their peers; ROUNDS sets how long
	@$(BENCH_DIR)/peers
	@ROUNDS=9 $(BENCH_DIR)/peers 2000
	@$(BENCH_DIR)/queries
	@$(BENCH_DIR)/calls
	@benches/system-calls $(BENCH_DIR)/peers $(BENCH_DIR)/calls
	@$(BENCH_DIR)/scale $(BENCH_DIR)/trees
	@ours="$(CURDIR)/target/release/liboslimits_preload.so" && \
	  LD_PRELOAD=$$ours $(BENCH_DIR)/preload "$(CURDIR)/$(BENCH_DIR)/libempty.so" "$$ours"
	@benches/sizes

bench-guest: bench-programs ## The same under real limits in QEMU, on cgroup v2 and v1
	@$(NEED)
	@benches/in-guest 'benches/system-calls $(BENCH_DIR)/peers; $(BENCH_DIR)/peers' 1 2
	@benches/in-guest 'benches/system-calls $(BENCH_DIR)/calls; $(BENCH_DIR)/calls' 1 10
	@benches/in-guest benches/cgroup-lock
