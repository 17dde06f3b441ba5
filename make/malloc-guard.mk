# The malloc guard.

GUARD_TESTS := target/tests/malloc-guard
GUARD_SOURCES := tests/malloc-guard/programs
PYTHON_WITH_LIBRARIES := target/fetched/python-libraries/bin/python

conda.python-libraries := python=3.13 pandas=3 pyarrow=25 polars=1 python-duckdb=1 scikit-learn=1 psutil

packages.test += python3 lua5.4
packages.test-malloc-guard += python3-numpy ruby mono-runtime mono-mcs php-cli \
  $(call unless_quick,postgresql-15 gunicorn python3-ipykernel python3-jupyter-client)
packages.bench-malloc-guard += $(packages.harnesses) python3 postgresql-15 php-cli

.PHONY: guarded-runtimes

test-malloc-guard: ## Test the malloc guard: malloc-guard, interpose and src/ledger

prepare-malloc-guard: $(GUARD_TESTS)/healthy target/benches/malloc-guard/calls $(call unless_quick,guarded-runtimes)
	$(CXX) -std=c++17 -O1 -Wall -Werror $(GUARD_SOURCES)/fill.cpp -o $(GUARD_TESTS)/fill
	$(CXX) -std=c++17 -O1 -Wall -Werror -Wno-mismatched-new-delete -DOWN_OPERATORS $(GUARD_SOURCES)/fill.cpp \
	  -o $(GUARD_TESTS)/fill-by-malloc

guarded-runtimes: $(addprefix target/fetched/,jdk25 node20 python-libraries)
	target/fetched/jdk25/bin/javac -d $(GUARD_TESTS) $(GUARD_SOURCES)/Fits.java
	for size in 64 768; do \
	  $(PYTHON_WITH_LIBRARIES) $(GUARD_SOURCES)/read_parquet.py write $(GUARD_TESTS)/$$size.parquet $$size || exit; done

bench-malloc-guard: target/benches/malloc-guard/calls target/fetched/python-libraries ## Time malloc, Python, pgbench, Arrow and PHP with and without it
	@benches/malloc-guard/programs target/benches/malloc-guard/calls
	@$(PYTHON_WITH_LIBRARIES) benches/malloc-guard/own_allocators.py
