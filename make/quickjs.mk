# QuickJS with the heap guard: docs/porting.md.

packages.example-quickjs += $(packages.build) dpkg-dev xz-utils
packages.test-example-quickjs += $(packages.example-quickjs)
packages.bench-quickjs += $(packages.example-quickjs) valgrind
packages.test-kernel += $(packages.example-quickjs)
packages.bench += $(packages.bench-quickjs)

.PHONY: example-quickjs test-example-quickjs bench-quickjs

example-quickjs: examples-prefix ## Build QuickJS with the heap guard into target/examples/qjs
	@$(NEED)
	examples/quickjs/build

# Not `$(MAKE)`, which --dry-run would run before the source is there.
test-example-quickjs: example-quickjs ## Run QuickJS's own tests on that build
	@$(NEED)
	MAKEFLAGS= make --directory target/examples/quickjs/port/source --assume-old qjs test

bench-quickjs: example-quickjs ## Count the instructions of healthy scripts in that build and in the stock one
	@$(NEED)
	benches/quickjs

test-kernel: example-quickjs
test-all: test-example-quickjs
bench: bench-quickjs
