# QuickJS with the heap guard.

packages.example-quickjs += $(packages.build) dpkg-dev xz-utils
packages.test-quickjs += $(packages.example-quickjs)
packages.bench-quickjs += $(packages.example-quickjs) valgrind

.PHONY: example-quickjs

example-quickjs: examples-prefix ## Build QuickJS with the heap guard into target/examples/qjs
	@$(NEED)
	examples/quickjs/build

test-quickjs: ## Test the port of QuickJS: examples/quickjs

prepare-quickjs: example-quickjs

# Not `$(MAKE)`, which --dry-run would run before the source is there.
other-tests-quickjs: example-quickjs
	MAKEFLAGS= make --directory target/examples/quickjs/port/source --assume-old qjs test

bench-quickjs: example-quickjs ## Count the instructions of healthy scripts in that build and in the stock one
	benches/quickjs/scripts
