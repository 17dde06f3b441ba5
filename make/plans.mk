# Plans, compared with real JDKs.

OLDER_JDKS := $(call unless_quick,8 11 17 21)

test-plans: ## Test the plans for a JVM: src/ergonomics and cli/src/ergonomics; CASES sets how many are random

prepare-plans: target/tests/plans/FillHeap.class $(OLDER_JDKS:%=target/fetched/jdk%)

other-tests-plans: prepare-plans
	for release in $(OLDER_JDKS); do JDK=$$release $(SYSTEM_TESTS) --ignored plans::oracle:: || exit; done

target/tests/plans/FillHeap.class: tests/plans/programs/FillHeap.java | target/fetched/jdk25
	target/fetched/jdk25/bin/javac -Xlint:-options --release 8 -d $(@D) $<
