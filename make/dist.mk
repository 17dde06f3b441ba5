# Packages for other machines.

ARCH := $(shell uname -m)

packages.dist = $(packages.build) dpkg binutils

.PHONY: dist

# The tool that runs here writes the man pages, whatever the packages are for.
dist: build ## Build a tarball and a .deb into target/dist; ARCH=aarch64 cross-builds them
	@$(NEED)
	CARGO="$(CARGO)" packaging/dist $(ARCH)
