# The ABI baseline, and the tests of packaging that are too slow for `make test`.

CONSUMER_PACKAGES := python3 musl-tools dpkg util-linux
FOREIGN_PACKAGES := qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-i686-linux-gnu \
  libc6-dev-i386-cross gcc-mingw-w64-x86-64-win32 wine wine64

IGNORED_TESTS = $(CARGO) test --locked --test system -- --ignored

.PHONY: abi-baseline test-packaging test-portability

abi-baseline: ## Add what is new in the ABI to tests/packaging/abi/baseline.txt
	@$(NEED) $(TEST_PACKAGES)
	$(IGNORED_TESTS) --exact packaging::abi::add_to_the_baseline

test-packaging: build ## Test each way to link and to install, and the packages
	@$(NEED) $(TEST_PACKAGES) $(CONSUMER_PACKAGES)
	$(IGNORED_TESTS) packaging::consumers:: packaging::dist::

test-portability: build ## Test aarch64, 32 bits, Windows, macOS and the oldest Rust
	@$(NEED) $(TEST_PACKAGES) $(FOREIGN_PACKAGES)
	$(IGNORED_TESTS) packaging::portability::
