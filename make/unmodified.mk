# What the tests and the benchmark of liboslimits_guard.so need.

GUARDED := target/guarded

packages.guarded-probes += $(packages.harnesses)
packages.guarded-runtimes += $(packages.guarded-probes) python3-numpy ruby lua5.4 postgresql-15 \
  libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0
packages.test += python3 lua5.4
packages.test-kernel += python3
packages.test-guarded-runtimes += $(packages.test) python3-numpy ruby
packages.test-runtimes += python3-numpy
packages.dist += python3-wheel
packages.test-packaging += python3-venv
packages.test-portability += g++-aarch64-linux-gnu
packages.bench-unmodified += $(packages.harnesses) python3 postgresql-15

.PHONY: guarded-probes guarded-runtimes test-guarded-runtimes bench-unmodified

# Built here, as a compiler is slow in the guest.
guarded-probes:
	@$(NEED)
	@mkdir -p $(GUARDED)
	$(CXX) -std=c++17 -O1 -Wall -Werror tests/probes/guarded/fill.cpp -o $(GUARDED)/fill

# For the suite unmodified-slow.
guarded-runtimes: guarded-probes target/jdk25
	@$(NEED)
	target/jdk25/bin/javac -d $(GUARDED) tests/probes/guarded/Fits.java
	node=$$(scripts/need-conda node20 nodejs=20) && ln -sfn "$$node" $(GUARDED)/node

test-guarded-runtimes: build
	@$(NEED)
	$(CARGO) test --locked --test system guard::programs:: -- --ignored

bench-unmodified: build ## Time malloc, Python and pgbench with and without liboslimits_guard.so
	@$(NEED)
	@mkdir -p $(BENCH_DIR)
	$(BENCH_CXX) benches/guarded.cpp -o $(BENCH_DIR)/guarded
	@benches/guarded $(BENCH_DIR)/guarded

test-runtimes: test-guarded-runtimes
test-kernel: guarded-probes
test-all: guarded-runtimes
bench: bench-unmodified
packages.bench += $(packages.bench-unmodified)
