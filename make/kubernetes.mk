# The NRI plugin and the OCI hook.

# A container's root, with busybox on glibc and every mount point that crun would make.
HOOK_IMAGE := target/tests/kubernetes/hook-image

packages.test-kubernetes += $(call unless_quick,$(packages.dist) systemd podman runc python3-yaml \
  gcc-i686-linux-gnu libc6-dev-i386-cross)
packages.bench-kubernetes += $(packages.build) python3

test-kubernetes: ## Test the NRI plugin and the hook: cli/src/nri, cli/src/hook and packaging/kubernetes

prepare-kubernetes: target/tests/preload/views target/tests/preload/views-musl $(call unless_quick,dist)
	$(call unless_quick,tests/kubernetes/prepare)
	mkdir -p $(addprefix $(HOOK_IMAGE)/,bin dev proc sys etc)
	cd $(HOOK_IMAGE) && cp -L --parents $$(ldd /bin/busybox | grep -o '/[^ ]*') /bin/busybox . && \
	  for program in sh cat head nproc grep; do ln -sf busybox bin/$$program; done && \
	  echo image >etc/motd

bench-kubernetes: build ## Time the NRI plugin's answers, and show its memory
	@benches/kubernetes/nri
