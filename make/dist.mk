# Packages for other machines.

ARCH := $(shell uname -m)

packages.dist += $(packages.build) dpkg git xz-utils

.PHONY: dist notices

# The xtask that runs here writes the man pages, whatever the packages are for.
dist: build ## Build the packages and the source releases into target/dist; ARCH=aarch64 cross-builds them
	@$(NEED)
	CARGO="$(CARGO)" packaging/dist $(ARCH)

notices: ## Update THIRD-PARTY-NOTICES from the crates in Cargo.lock
	CARGO="$(CARGO)" packaging/notices THIRD-PARTY-NOTICES
