# libuv on oslimits, and Node on that libuv.

COMPARED_LIBUVS := $(addsuffix /lib/libuv.so.1,target/fetched/libuv-1.52 target/examples/libuv-stock target/examples/libuv)

packages.example-libuv += $(packages.harnesses) dpkg-dev
packages.test-libuv += $(packages.example-libuv) iproute2
packages.bench-libuv += $(packages.example-libuv) $(packages.guest)

.PHONY: example-libuv

example-libuv: examples-prefix ## Build libuv on oslimits into target/examples/libuv
	@$(NEED)
	examples/libuv/build

test-libuv: ## Test the port of libuv: examples/libuv

prepare-libuv: target/tests/libuv/answers target/fetched/libuv-1.52 target/fetched/node20 target/benches/libuv/calls

# It is linked once, and run with each libuv.
target/tests/libuv/answers: example-libuv
target/tests/libuv/answers: FLAGS = -isystem target/examples/libuv-stock/include -Ltarget/examples/libuv-stock/lib -luv

other-tests-libuv: example-libuv
	$(call unless_quick,tests/libuv/own-tests)

bench-libuv: example-libuv target/fetched/libuv-1.52 target/benches/libuv/calls ## Time that libuv beside the stock build and 1.52
	@target/benches/libuv/calls $(COMPARED_LIBUVS)
	@benches/in-guest 'target/benches/libuv/calls $(COMPARED_LIBUVS)'
