# `make help` lists the targets. make/PART.mk has those of one part of the project, and make/tests.mk what they share.

CARGO ?= cargo
CMAKE_DIR := target/cmake

# packages.TARGET lists the Debian packages of a target and its prerequisites. Every recipe asks for the goal's
# as well, so that a user without root is given one command.
NEED = scripts/need-packages $(sort $(foreach target,$@ $(MAKECMDGOALS) $(FOR),$(packages.$(target))))
packages.build = gcc libc6-dev binutils
packages.harnesses = $(packages.build) g++ cmake
packages.demo = $(packages.harnesses)
packages.lint = $(packages.test) shellcheck git flake8 mypy

# For the crates outside the workspace.
APART := --locked --target-dir target/apart --manifest-path

# $(call unless_quick,WORDS): what only the slow tests need.
unless_quick = $(if $(QUICK),,$(1))

# The tests and the docs look for everything under target/.
unexport CARGO_TARGET_DIR

.PHONY: packages build harnesses demo lint header help

build: ## Build the libraries and the tool into target/release
	@$(NEED)
	$(CARGO) build --release --locked
	@[ "$$(uname)" != Linux ] || packaging/seal-archive target/release/liboslimits.a target/release/liboslimits.a

# Installs at once what the targets in FOR need.
packages:
	@$(NEED)

harnesses: build
	@$(NEED)
	cmake -S . -B $(CMAKE_DIR) -DOSLIMITS_CARGO_TARGET_DIR="$(CURDIR)/target" --log-level=WARNING
	MAKEFLAGS=-s cmake --build $(CMAKE_DIR) --parallel 2

demo: harnesses ## Show a C++ VM's answers on this machine and in a container's layout
	@printf '\nA C++ VM on this machine:\n'
	@$(CMAKE_DIR)/c-tests/vm-shared
	@printf 'The same VM in the bundled layout of `docker run --memory 512m --cpus 2`:\n'
	@OSLIMITS_ROOT=$(CMAKE_DIR)/c-tests/container $(CMAKE_DIR)/c-tests/vm-shared

lint: ## Run rustfmt, clippy, rustdoc, shellcheck, flake8 and mypy
	@$(NEED)
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	for manifest in fuzz/Cargo.toml tests/core/loom/Cargo.toml; do \
	  $(CARGO) fmt --check --manifest-path $$manifest && \
	  $(CARGO) clippy $(APART) $$manifest --all-targets --no-default-features -- -D warnings || exit; done
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --no-deps --package oslimits
	git grep -lzE '^(#!/bin/(ba)?sh|# shellcheck shell=)' -- ':!*.md' ':!*.rs' | xargs -0 shellcheck -x
	git ls-files -z '*.py' | xargs -0 flake8 --max-line-length 120
	mypy --strict --python-version 3.9 --cache-dir target/mypy python/oslimits

header: ## Update include/oslimits.h and docs/c-reference.md from the C API's source
	cp "$$($(CARGO) check --package oslimits-capi --features header --message-format json-render-diagnostics | \
	  sed -n 's/.*oslimits-capi.*"out_dir":"\([^"]*\)".*/\1/p')/oslimits.h" include/
	$(CARGO) run --quiet --package oslimits-xtask reference

help: ## List these targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{ printf "%-19s %s\n", $$1, $$2 }' | sort

include $(wildcard make/*.mk)
