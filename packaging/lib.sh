# shellcheck shell=bash
# What the packaging scripts share. They run from the top of the checkout.

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# workspace_value KEY: a string of [workspace.package], read without Cargo, which root may not have.
workspace_value() {
  sed -n "/^\[workspace.package\]/,/^\$/ s/^$1 = \"\(.*\)\"/\1/p" Cargo.toml
}

debian_architecture() {
  case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) die "ARCH must be x86_64 or aarch64, not '$1'" ;;
  esac
}

# tool_prefix ARCH: what goes before gcc or ld in the name of the one for that processor.
tool_prefix() {
  [[ $1 == "$(uname -m)" ]] || echo "$1-linux-gnu-"
}

# point_hooks_at_usr DIRECTORY: for a staged prefix that will be /usr, where engines look for hooks.
point_hooks_at_usr() {
  sed -i 's|"/usr/local/bin/|"/usr/bin/|' "$1"/share/oslimits/podman-hooks.d/oslimits.json
}
