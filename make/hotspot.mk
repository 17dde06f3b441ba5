# OpenJDK 17 on oslimits: docs/hotspot.md.

packages.example-hotspot += $(packages.build) g++ autoconf dpkg-dev file unzip zip xz-utils \
  libasound2-dev libcups2-dev libfontconfig-dev libfreetype-dev libx11-dev libxext-dev libxrandr-dev \
  libxrender-dev libxt-dev libxtst-dev
packages.hotspot-programs += $(packages.example-hotspot) libh2-java
packages.test-example-hotspot += $(packages.hotspot-programs) $(packages.test-kernel)
packages.test-hotspot-matrix += $(packages.test-example-hotspot)
packages.bench-hotspot += $(packages.test-example-hotspot)

COMPARED_JDKS := target/examples/jdk-baseline target/examples/jdk

.PHONY: example-hotspot hotspot-programs test-example-hotspot test-hotspot-matrix bench-hotspot

example-hotspot: build ## Build OpenJDK 17 on oslimits into target/examples/jdk
	@$(NEED)
	examples/hotspot/build

hotspot-programs: example-hotspot
	@$(NEED)
	tests/hotspot/compile
	$(BENCH_CXX) benches/hotspot.cpp -isystem target/examples/jdk/include \
	  -isystem target/examples/jdk/include/linux -o target/hotspot-tests/bench

test-example-hotspot: hotspot-programs target/probes/litter ## Test that JDK on real kernels, beside Debian's
	@$(NEED)
	SUITES="$${SUITES:-hotspot-slow hotspot-guard-slow}" tests/kernel/run

test-hotspot-matrix: hotspot-programs ## Run leaks and healthy programs on that JDK, for hours
	@$(NEED)
	for limit in 88 144 224; do for collector in serial parallel g1; do \
	  SUITES="JVM_LIMIT=$$limit hotspot-matrix-slow:_$$collector" tests/kernel/run || exit; done; done

bench-hotspot: hotspot-programs ## Time that JDK beside the same build with HotSpot's own container code
	@$(NEED)
	@target/hotspot-tests/bench --start $(COMPARED_JDKS)
	@target/hotspot-tests/bench --guard target/examples/jdk target/hotspot-tests/ours
	@benches/in-guest 'target/hotspot-tests/bench --calls $(COMPARED_JDKS)'

# Its kernel tests run with the other slow suites.
test-all: hotspot-programs
