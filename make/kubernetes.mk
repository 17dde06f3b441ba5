# The NRI plugin under a real kubelet, and what it costs.

packages.kubernetes-node += $(packages.dist) $(packages.test-kernel) podman python3-yaml \
  gcc-i686-linux-gnu libc6-dev-i386-cross
packages.test-kubernetes += $(packages.kubernetes-node)
packages.test-packaging += umoci python3-yaml

.PHONY: kubernetes-node test-kubernetes bench-nri

kubernetes-node: dist
	@$(NEED)
	tests/kubernetes/prepare

test-kubernetes: kubernetes-node ## Test the DaemonSet under a real kubelet and containerd, in QEMU
	GUESTS=6.12-v2 SUITES=kubernetes-slow GUEST_CPUS=2 GUEST_MEMORY=2048 tests/kernel/run

bench-nri: build ## Time the NRI plugin's answers, and show its memory
	@benches/nri

# Its guests run every suite.
test-all: kubernetes-node bench-nri
