# The Python package.

conda.python-newest := python-freethreading=3.14 pip uv
conda.python-peers := python=3.13 pip hatchling psutil=7 loky=3

packages.test-python += $(packages.dist) python3-venv $(call unless_quick,pypy3-venv)
packages.bench-python += $(packages.build)

test-python: ## Test the Python package: python and pyproject.toml

prepare-python: dist target/fetched/python-newest $(call unless_quick,target/fetched/python-libraries)

bench-python: target/fetched/python-peers ## Time the Python module's calls and its import beside psutil and loky
	@$(NEED)
	@$</bin/python -m pip install --quiet --no-build-isolation --upgrade --target target/benches/python .
	@PYTHONPATH=target/benches/python $</bin/python benches/python/calls.py
