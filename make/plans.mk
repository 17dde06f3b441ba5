# Plans, compared with real JDKs.

JDKS ?= 25
ALL_JDKS := 8 11 17 21 25

packages.test-hotspot += $(packages.test)
packages.test-jdks += $(packages.test)

.PHONY: test-hotspot test-jdks

# The preload's tests keep an early update of JDK 8 under the name jdk8.
target/jdks/%: FORCE
	@mkdir -p $(@D)
	prefix=$$(scripts/need-conda jdk$(patsubst 8,8-latest,$*) openjdk=$*) && ln -sfn "$$prefix" $@

test-hotspot: build $(JDKS:%=target/jdks/%) ## Compare plans with conda-forge's OpenJDK 25, or those in JDKS; CASES sets how many
	@$(NEED)
	for jdk in $(JDKS); do JDK=$$jdk ORACLE=$(CURDIR)/target/jdks/$$jdk/bin/java \
	  $(CARGO) test --locked --test system sizing::oracle -- --ignored --nocapture || exit; done

test-jdks: $(ALL_JDKS:%=target/jdks/%) ## Compare plans with OpenJDK 8, 11, 17, 21 and 25
	$(MAKE) test-hotspot JDKS='$(ALL_JDKS)'

test-all: test-jdks

target/probes/FillHeap.class: tests/probes/FillHeap.java | target/jdks/25
	target/jdks/25/bin/javac -Xlint:-options --release 8 -d $(@D) $<

test-kernel: target/probes/FillHeap.class \
  $(if $(WHOLE_MATRIX)$(findstring jvms-slow,$(SUITES)),$(ALL_JDKS:%=target/jdks/%))
