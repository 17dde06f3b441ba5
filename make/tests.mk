# How every part is tested and timed. QUICK=yes leaves out what is too slow for CI.
#
# make/PART.mk gives:
#   packages.test-PART   the Debian packages that it needs beyond those of `make test` and of a guest
#   prepare-PART         builds and fetches what its tests run, and compiles its benchmarks
#   other-tests-PART     runs what is neither a Rust test in tests/PART nor a suite in tests/PART/guest

PARTS := core heap-guard plans preload malloc-guard tool kubernetes python packaging libuv quickjs cpython hotspot

packages.test += $(packages.examples) clang libclang-rt-dev libclang-dev strace valgrind
packages.guest = qemu-system-x86 kmod cpio e2fsprogs procps xz-utils util-linux crun jq
$(foreach part,$(PARTS),$(eval packages.test-$(part) += $$(packages.test) $$(packages.guest)))
packages.test-kernel = $(foreach part,$(PARTS),$(packages.test-$(part)))
packages.test-all = $(packages.lint) $(packages.test-kernel)
packages.bench = $(foreach target,$(HOST_BENCHMARKS),$(packages.$(target)))

SYSTEM_TESTS = $(CARGO) test --locked --workspace --test system -- $(if $(QUICK),--skip ::slow::)
PREPARE_ALL := $(PARTS:%=prepare-%)
HOST_BENCHMARKS := $(addprefix bench-,core heap-guard preload malloc-guard tool kubernetes python quickjs)

.PHONY: test test-all test-kernel ignored-tests bench fuzz FORCE
.PHONY: $(foreach kind,test prepare other-tests bench,$(PARTS:%=$(kind)-%))

test: harnesses examples other-tests-core ## Run the tests that need neither a guest nor a download
	@$(NEED)
	$(CARGO) test --locked --workspace

$(PARTS:%=test-%): test-%: build prepare-% other-tests-%
	$(CARGO) test --locked --workspace --lib --quiet
	$(SYSTEM_TESTS) --include-ignored $(subst -,_,$*)::
	tests/kernel/run $*

test-all: lint test ignored-tests $(PARTS:%=other-tests-%) test-kernel ## Run the linters and the tests of every part

ignored-tests: build $(PREPARE_ALL)
	$(SYSTEM_TESTS) --ignored

test-kernel: build $(PREPARE_ALL) ## Run only those tests of every part that need a guest
	tests/kernel/run $(PARTS)

bench: $(HOST_BENCHMARKS) ## Run the benchmarks that need no guest; ROUNDS sets how long

# The parsers are safe Rust, so a sanitizer would only slow them down.
fuzz: ## Fuzz each parser for RUNS (a million) inputs or two minutes; needs cargo-fuzz
	for parser in $$($(CARGO) fuzz list); do mkdir -p target/fuzz/$$parser && \
	  $(CARGO) fuzz run --sanitizer none --target-dir target/fuzz $$parser target/fuzz/$$parser tests/layouts -- \
	    -dict=fuzz/words -max_len=16384 -timeout=10 -max_total_time=120 -runs=$(or $(RUNS),1000000) || exit; done

# target/fetched/NAME is an environment of conda-forge, with the packages in conda.NAME.
conda.jdk8u112 := openjdk=8.0.112
conda.node20 := nodejs=20
$(foreach release,8 11 17 21 25,$(eval conda.jdk$(release) := openjdk=$(release)))

target/fetched/%: FORCE
	@mkdir -p $(@D)
	@prefix=$$(scripts/need-conda $* $(conda.$*)) && ln -sfn "$$prefix" $@

# What runs in a guest is compiled here, as a compiler is slow there. FLAGS adds to either command.
FLAGS =
.SECONDEXPANSION:
target/tests/%: tests/$$(subst /,/programs/,$$*).c build
	@mkdir -p $(@D)
	$(CC) -O1 -Wall -Werror -pthread -Iinclude $< target/release/liboslimits.a $(FLAGS) -o $@

target/benches/%: benches/%.cpp build
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -Wall -Wextra -Werror -pthread -Iinclude $< $(FLAGS) -o $@

WITH_OSLIMITS := -Ltarget/release -loslimits -Wl,-rpath,'$$ORIGIN/../../release'
