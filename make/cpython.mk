# CPython on oslimits: docs/porting.md.

packages.example-cpython += $(packages.build) dpkg-dev xz-utils libffi-dev zlib1g-dev
packages.test-example-cpython += $(packages.example-cpython) iproute2
packages.bench-cpython += $(packages.example-cpython) $(packages.test-kernel)

.PHONY: example-cpython test-example-cpython bench-cpython

example-cpython: examples-prefix ## Build CPython 3.13 on oslimits into target/examples/python
	@$(NEED)
	examples/cpython/build

test-example-cpython: example-cpython ## Run CPython's test_os and test_posix on the stock build and on that one
	for build in python-stock python; do target/examples/$$build/bin/python3 -m test test_os test_posix || exit; done

bench-cpython: example-cpython ## Time its os.process_cpu_count() beside the stock one
	@$(NEED)
	@target/examples/python/bin/python3 benches/cpython.py
	@benches/in-guest 'target/examples/python/bin/python3 benches/cpython.py'

# Its kernel tests run with the other slow suites.
test-all: test-example-cpython
