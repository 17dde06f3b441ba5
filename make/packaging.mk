# Packages for other machines, and the ABI.

ARCH := $(shell uname -m)

packages.dist += $(packages.build) dpkg git xz-utils
packages.abi-baseline += $(packages.test)
packages.test-packaging += $(packages.dist) ninja-build meson umoci python3-yaml qemu-user g++-aarch64-linux-gnu \
  gcc-i686-linux-gnu libc6-dev-i386-cross gcc-mingw-w64-x86-64-win32 wine wine64

.PHONY: dist notices abi-baseline

# The xtask that runs here writes the man pages, whatever the packages are for.
dist: build ## Build the packages and the source releases into target/dist; ARCH=aarch64 cross-builds them
	@$(NEED)
	CARGO="$(CARGO)" packaging/dist $(ARCH)

notices: ## Update THIRD-PARTY-NOTICES from the crates in Cargo.lock
	CARGO="$(CARGO)" packaging/notices THIRD-PARTY-NOTICES

abi-baseline: ## Record the ABI in tests/packaging/abi/baseline.txt; BREAK=yes allows removals
	@$(NEED)
	ABI_BASELINE=$(if $(filter yes,$(BREAK)),replace,extend) $(SYSTEM_TESTS) --exact packaging::abi::the_abi_is_the_baselines

test-packaging: ## Test the packages, every way to link, and other systems: packaging, cmake, xtask and src/sys

prepare-packaging: dist
	$(MAKE) dist ARCH=aarch64
