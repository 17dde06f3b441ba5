# What the preload's tests need, and those of them that need whole runtimes.

PRELOAD_PROBES := target/preload-probes
# A container's root, with busybox on glibc and every mount point that crun would make.
PRELOAD_IMAGE := $(PRELOAD_PROBES)/image

packages.preload-probes += $(packages.harnesses) musl-tools busybox
packages.test-runtimes += $(packages.test) openjdk-17-jre-headless ruby erlang-base mono-runtime mono-mcs nginx-light x265 libomp5-14
packages.healthy-programs += $(packages.test-runtimes) numactl
packages.bench-healthy += $(packages.healthy-programs)
packages.test += procps busybox xz-utils util-linux perl-base python3 python3-psutil git strace \
  musl-tools libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0 libfaketime hwloc-nox parallel stress-ng
packages.test-kernel += procps musl-tools busybox hwloc-nox perl-base
packages.test-all += systemd podman runc

# It has libgomp's functions too, and comes first.
LLVM_OPENMP := -l:libomp.so.5 -Wl,--as-needed

NEED_JDK8 := scripts/need-conda jdk8 openjdk=8.0.112
NEED_GO := scripts/need-conda go1.25 go-nocgo=1.25

.PHONY: preload-probes test-runtimes healthy-programs bench-healthy

# Built here, as a compiler is slow in the guest. The link tells the guest where the JDK is.
preload-probes:
	@$(NEED)
	mkdir -p $(PRELOAD_PROBES)
	jdk=$$($(NEED_JDK8)) && ln -sfn "$$jdk" $(PRELOAD_PROBES)/jdk8
	$(PRELOAD_PROBES)/jdk8/bin/javac -d $(PRELOAD_PROBES) tests/probes/preload_java.java
	$(CC) -O1 -pthread tests/probes/preload_views.c -o $(PRELOAD_PROBES)/views
	$(CC) -O1 -pthread tests/probes/preload_affinity.c -o $(PRELOAD_PROBES)/affinity
	$(CXX) -O1 -fopenmp tests/probes/preload_threads.cpp -o $(PRELOAD_PROBES)/threads
	musl-gcc -O1 tests/probes/preload_views.c -o $(PRELOAD_PROBES)/views-musl
	mkdir -p $(PRELOAD_IMAGE)/bin $(PRELOAD_IMAGE)/dev $(PRELOAD_IMAGE)/proc $(PRELOAD_IMAGE)/sys $(PRELOAD_IMAGE)/etc
	cd $(PRELOAD_IMAGE) && cp -L --parents $$(ldd /bin/busybox | grep -o '/[^ ]*') /bin/busybox . && \
	  for program in sh cat head nproc grep; do ln -sf busybox bin/$$program; done && \
	  echo image >etc/motd
	go=$$($(NEED_GO)) && for declared in 1.24 1.25; do \
	  printf 'module sizes\ngo %s\n' $$declared >$(PRELOAD_PROBES)/go.mod && \
	  cp tests/probes/preload_sizes.go $(PRELOAD_PROBES) && \
	  GOTOOLCHAIN=local CGO_ENABLED=0 "$$go/bin/go" build -C $(PRELOAD_PROBES) -buildvcs=false -o go-$$declared || exit; done

test-runtimes: build preload-probes ## Test the preload on Java, Node, Ruby, Go, Erlang, Mono, nginx and old glibc
	@$(NEED)
	JDK8=$$($(NEED_JDK8)) && JDK17=/usr/lib/jvm/java-17-openjdk-$$(dpkg --print-architecture) && \
	  NODE4=$$(scripts/need-conda node4 nodejs=4.4.7) && NODE20=$$(scripts/need-conda node20 nodejs=20) && \
	  export JDK8 JDK17 NODE4 NODE20 && $(CARGO) test --locked --test system preload:: -- --ignored

test-kernel: preload-probes

# What tests/preload/healthy and the suite preload-programs-slow run.
healthy-programs: build preload-probes target/jdk25
	@$(NEED)
	ln -sfn /usr/lib/jvm/java-17-openjdk-$$(dpkg --print-architecture) $(PRELOAD_PROBES)/jdk17
	llama=$$(scripts/need-conda llama 'llama.cpp=*=cpu*') && ln -sfn "$$llama" $(PRELOAD_PROBES)/llama
	dotnet=$$(scripts/need-conda dotnet2.1 dotnet-sdk=2.1) && ln -sfn "$$dotnet/lib/dotnet" $(PRELOAD_PROBES)/dotnet
	mcs -out:$(PRELOAD_PROBES)/server.dll tests/probes/preload_dotnet.cs
	cp tests/probes/preload_dotnet.json $(PRELOAD_PROBES)/server.runtimeconfig.json
	$(CC) -O1 -fopenmp tests/probes/preload_openmp.c -o $(PRELOAD_PROBES)/openmp-gnu
	$(CC) -O1 -fopenmp tests/probes/preload_openmp.c $(LLVM_OPENMP) -o $(PRELOAD_PROBES)/openmp-llvm
	$(CXX) -O1 -fopenmp tests/probes/preload_threads.cpp $(LLVM_OPENMP) -o $(PRELOAD_PROBES)/threads-llvm

# With as many CPUs as the control has, so that only the preload's own cost shows.
bench-healthy: healthy-programs ## Time whole programs alone and under the preload; ROUNDS sets how long
	@OSLIMITS_ACTIVE_PROCESSOR_COUNT=$$(nproc) OSLIMITS_MEMORY_LIMIT=4g tests/preload/healthy $(or $(ROUNDS),5)

test-all: bench-healthy
