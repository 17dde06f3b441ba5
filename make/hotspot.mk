# OpenJDK 17 on oslimits: docs/hotspot.md.

packages.example-hotspot = $(packages.build) g++ binutils autoconf dpkg-dev file unzip zip xz-utils \
  libasound2-dev libcups2-dev libfontconfig-dev libfreetype-dev libx11-dev libxext-dev libxrandr-dev \
  libxrender-dev libxt-dev libxtst-dev
packages.hotspot-programs = $(packages.example-hotspot)
packages.test-example-hotspot = $(packages.hotspot-programs) $(packages.test-kernel)
packages.bench-hotspot = $(packages.test-example-hotspot)

COMPARED_JDKS := target/examples/jdk-baseline target/examples/jdk

.PHONY: example-hotspot hotspot-programs test-example-hotspot bench-hotspot

example-hotspot: build ## Build OpenJDK 17 on oslimits into target/examples/jdk
	@$(NEED)
	examples/hotspot/build

hotspot-programs: example-hotspot
	@$(NEED)
	tests/hotspot/compile
	$(BENCH_CXX) benches/hotspot.cpp -isystem target/examples/jdk/include \
	  -isystem target/examples/jdk/include/linux -o target/hotspot-tests/bench

test-example-hotspot: hotspot-programs target/probes/guard_litter ## Test that JDK on real kernels, beside Debian's
	@$(NEED)
	SUITES="$${SUITES:-hotspot-slow}" tests/kernel/run

bench-hotspot: hotspot-programs ## Time that JDK beside the same build with HotSpot's own container code
	@$(NEED)
	@target/hotspot-tests/bench --start $(COMPARED_JDKS)
	@benches/in-guest 'target/hotspot-tests/bench --calls $(COMPARED_JDKS)'

# Its kernel tests run with the other slow suites.
test-all: hotspot-programs
