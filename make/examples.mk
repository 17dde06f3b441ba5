# The Boehm, Lua and V8 embeddings, and the tests that need them.

EXAMPLES_DIR := target/examples

packages.examples += $(packages.harnesses) libgc-dev liblua5.4-dev
packages.example-v8 += $(packages.examples)
packages.test-v8 += $(packages.test)
packages.test += $(packages.examples)
packages.test-kernel += $(packages.examples) lua5.4

# $(call build_examples,NODE_PREFIX)
define build_examples
cmake -S examples -B $(EXAMPLES_DIR) --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_PREFIX_PATH="$(CURDIR)/$(EXAMPLES_DIR)/prefix" -DNODE_PREFIX="$(1)"
MAKEFLAGS=-s cmake --build $(EXAMPLES_DIR) --parallel 2
endef

.PHONY: examples-prefix examples example-v8 test-v8

examples-prefix: build
	@PREFIX=$(EXAMPLES_DIR)/prefix DESTDIR= packaging/install

examples: examples-prefix ## Build the Boehm and Lua embeddings into target/examples
	@$(NEED)
	$(call build_examples,)

example-v8: examples ## Build the V8 embedding too, with conda-forge's libnode
	@scripts/need-conda node20 nodejs=20 >/dev/null
	$(call build_examples,$$(scripts/need-conda node20 nodejs=20))

test-v8: example-v8 ## Test the V8 embedding
	@$(NEED)
	$(CARGO) test --locked --test system sizing::v8 -- --ignored

test test-kernel: examples
