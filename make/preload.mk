# The preload.

PRELOAD_TESTS := target/tests/preload
PRELOAD_SOURCES := tests/preload/programs
# It has libgomp's functions too, and comes first.
LLVM_OPENMP := -l:libomp.so.5 -Wl,--as-needed

conda.node4 := nodejs=4.4.7
conda.go1.25 := go-nocgo=1.25
conda.llama := 'llama.cpp=*=cpu*'
conda.dotnet2.1 := dotnet-sdk=2.1

packages.test += procps busybox xz-utils util-linux perl-base python3 python3-psutil git strace \
  musl-tools libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0 libfaketime hwloc-nox parallel stress-ng
packages.test-preload += openjdk-17-jre-headless ruby erlang-base mono-runtime mono-mcs nginx-light x265 libomp5-14 numactl
packages.bench-preload += $(packages.test-preload)

.PHONY: healthy-programs

test-preload: ## Test the preload: preload, interpose and `oslimits run`

prepare-preload: $(addprefix $(PRELOAD_TESTS)/,views views-musl affinity Sizes.class) target/benches/preload/calls \
  $(addprefix target/fetched/,debian-jdk17 node4 node20 go1.25) $(call unless_quick,healthy-programs)
	$(CXX) -O1 -fopenmp $(PRELOAD_SOURCES)/threads.cpp -o $(PRELOAD_TESTS)/threads
	cp $(PRELOAD_SOURCES)/sizes.go $(PRELOAD_TESTS)
	for declared in 1.24 1.25; do printf 'module sizes\ngo %s\n' $$declared >$(PRELOAD_TESTS)/go.mod && GOTOOLCHAIN=local \
	  CGO_ENABLED=0 target/fetched/go1.25/bin/go build -C $(PRELOAD_TESTS) -buildvcs=false -o go-$$declared || exit; done

$(PRELOAD_TESTS)/views-musl: $(PRELOAD_SOURCES)/views.c FORCE
	@mkdir -p $(@D)
	musl-gcc -O1 $< -o $@

$(PRELOAD_TESTS)/Sizes.class: $(PRELOAD_SOURCES)/Sizes.java | target/fetched/jdk8u112
	@mkdir -p $(@D)
	target/fetched/jdk8u112/bin/javac -d $(@D) $<

target/fetched/debian-jdk17:
	@mkdir -p $(@D)
	ln -sfn /usr/lib/jvm/java-17-openjdk-$$(dpkg --print-architecture) $@

# What tests/preload/healthy and the suite programs-slow run.
healthy-programs: build $(PRELOAD_TESTS)/Sizes.class $(addprefix target/fetched/,debian-jdk17 jdk25 llama dotnet2.1)
	mcs -out:$(PRELOAD_TESTS)/server.dll $(PRELOAD_SOURCES)/dotnet.cs
	cp $(PRELOAD_SOURCES)/dotnet.json $(PRELOAD_TESTS)/server.runtimeconfig.json
	$(CC) -O1 -fopenmp $(PRELOAD_SOURCES)/openmp.c -o $(PRELOAD_TESTS)/openmp-gnu
	$(CC) -O1 -fopenmp $(PRELOAD_SOURCES)/openmp.c $(LLVM_OPENMP) -o $(PRELOAD_TESTS)/openmp-llvm
	$(CXX) -O1 -fopenmp $(PRELOAD_SOURCES)/threads.cpp $(LLVM_OPENMP) -o $(PRELOAD_TESTS)/threads-llvm

# The programs get as many CPUs as their controls have, so that only the preload's own cost shows.
bench-preload: healthy-programs target/benches/preload/calls ## Time calls and whole programs, alone and under the preload
	@$(CC) -shared -x c /dev/null -o target/benches/preload/libempty.so
	@ours="$(CURDIR)/target/release/liboslimits_preload.so" && \
	  LD_PRELOAD=$$ours target/benches/preload/calls "$(CURDIR)/target/benches/preload/libempty.so" "$$ours"
	@OSLIMITS_ACTIVE_PROCESSOR_COUNT=$$(nproc) OSLIMITS_MEMORY_LIMIT=4g tests/preload/healthy $(or $(ROUNDS),5)
