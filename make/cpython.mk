# CPython on oslimits. All its tests are slow ones.

packages.example-cpython += $(packages.build) dpkg-dev xz-utils libffi-dev zlib1g-dev
packages.test-cpython += $(call unless_quick,$(packages.example-cpython) iproute2)
packages.bench-cpython += $(packages.example-cpython) $(packages.guest)

.PHONY: example-cpython

example-cpython: examples-prefix ## Build CPython 3.13 on oslimits into target/examples/python
	@$(NEED)
	examples/cpython/build

test-cpython: ## Test the port of CPython: examples/cpython

prepare-cpython: $(call unless_quick,example-cpython)

other-tests-cpython: prepare-cpython
	$(call unless_quick,for build in python-stock python; do target/examples/$$build/bin/python3 -m test test_os test_posix || exit; done)

bench-cpython: example-cpython ## Time its os.process_cpu_count() beside the stock one
	@target/examples/python/bin/python3 benches/cpython/count.py
	@benches/in-guest 'target/examples/python/bin/python3 benches/cpython/count.py'
