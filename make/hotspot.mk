# OpenJDK 17 on oslimits. All its tests are slow ones.

COMPARED_JDKS := target/examples/jdk-baseline target/examples/jdk

packages.example-hotspot += $(packages.build) g++ autoconf dpkg-dev file unzip zip xz-utils \
  libasound2-dev libcups2-dev libfontconfig-dev libfreetype-dev libx11-dev libxext-dev libxrandr-dev \
  libxrender-dev libxt-dev libxtst-dev
packages.test-hotspot += $(call unless_quick,$(packages.example-hotspot) libh2-java)
packages.bench-hotspot += $(packages.example-hotspot) $(packages.guest)

.PHONY: example-hotspot hotspot-programs

example-hotspot: build ## Build OpenJDK 17 on oslimits into target/examples/jdk
	@$(NEED)
	examples/hotspot/build

test-hotspot: ## Test the port of OpenJDK 17: examples/hotspot

prepare-hotspot: $(call unless_quick,hotspot-programs target/tests/support/litter)

hotspot-programs: example-hotspot target/benches/hotspot/jdks
	tests/hotspot/compile

target/benches/hotspot/jdks: example-hotspot
target/benches/hotspot/jdks: FLAGS = -isystem target/examples/jdk/include -isystem target/examples/jdk/include/linux

bench-hotspot: hotspot-programs ## Time that JDK beside the same build with HotSpot's own container code
	@target/benches/hotspot/jdks --start $(COMPARED_JDKS)
	@target/benches/hotspot/jdks --guard target/examples/jdk target/tests/hotspot/ours
	@benches/in-guest 'target/benches/hotspot/jdks --calls $(COMPARED_JDKS)'
