# libuv on oslimits, and Node on that libuv: docs/porting.md.

packages.example-libuv += $(packages.harnesses) dpkg-dev
packages.test-example-libuv += $(packages.example-libuv) iproute2 util-linux
packages.bench-libuv += $(packages.example-libuv) $(packages.test-kernel)
packages.test-kernel += $(packages.example-libuv)

COMPARED_LIBUVS := $(foreach name,libuv-1.52 libuv-stock libuv,target/examples/$(name)/lib/libuv.so.1)

.PHONY: example-libuv libuv-programs test-example-libuv bench-libuv

example-libuv: examples-prefix ## Build libuv on oslimits into target/examples/libuv
	@$(NEED)
	examples/libuv/build

# For tests/kernel/suites/libuv.sh. The probe is linked once, and run with each libuv.
libuv-programs: example-libuv
	prefix=$$($(NEED_LIBUV)) && ln -sfn "$$prefix" target/examples/libuv-1.52
	prefix=$$(scripts/need-conda node20 nodejs=20) && ln -sfn "$$prefix" target/examples/node
	@mkdir -p target/probes
	$(CC) -O1 -Wall -Werror -isystem target/examples/libuv-stock/include tests/probes/libuv.c \
	  -Ltarget/examples/libuv-stock/lib -luv -pthread -o target/probes/libuv

test-example-libuv: example-libuv ## Run libuv's own tests on that libuv, beside the stock build
	@$(NEED)
	tests/libuv/own-tests

bench-libuv: libuv-programs ## Time that libuv beside the stock build and 1.52
	@$(NEED)
	@mkdir -p $(BENCH_DIR)
	$(BENCH_CXX) benches/libuv.cpp -o $(BENCH_DIR)/libuv
	@$(BENCH_DIR)/libuv $(COMPARED_LIBUVS)
	@benches/in-guest '$(BENCH_DIR)/libuv $(COMPARED_LIBUVS)'

test-kernel: libuv-programs
test-all: test-example-libuv
