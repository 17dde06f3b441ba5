# The `oslimits` command.

packages.test-tool += $(call unless_quick,sqlite3)
packages.bench-tool += $(packages.build) python3

test-tool: ## Test the rest of the `oslimits` command: cli

prepare-tool: harnesses target/tests/plans/FillHeap.class $(call unless_quick,target/tests/preload/Sizes.class)

bench-tool: build ## Measure the CPU time that `oslimits run --report` takes beside a job
	@benches/tool/report.py
