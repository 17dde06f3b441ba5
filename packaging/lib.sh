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

run_cargo() {
  local words
  read -ra words <<<"${CARGO:-cargo}"
  "${words[@]}" "$@"
}

# Together these targets need every crate and feature that the library needs anywhere. s390x is among
# them because rustix calls libc there.
library_targets=(x86_64-unknown-linux-gnu s390x-unknown-linux-gnu aarch64-linux-android
  x86_64-unknown-freebsd aarch64-apple-darwin x86_64-pc-windows-msvc)

# crates TREE_OPTION...: a line "NAME-VERSION FEATURE,..." for each third-party crate that is compiled in.
crates() {
  run_cargo tree --locked --quiet --edges normal,no-proc-macro --prefix none --no-dedupe --format '{p} {f}' "$@" |
    sed -n '/^oslimits/d; s/ v/-/p' | LC_ALL=C sort -u
}

# Asks about one target at a time. Otherwise Cargo would merge the features of all targets.
library_crates() {
  local target
  for target in "${library_targets[@]}"; do crates --package oslimits-capi --target "$target" || return; done
}

debian_architecture() {
  case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) die "ARCH must be x86_64 or aarch64, not '$1'" ;;
  esac
}

# tool_prefix ARCH: the prefix of the cross tools, as in aarch64-linux-gnu-gcc. It is empty for this machine.
tool_prefix() {
  [[ $1 == "$(uname -m)" ]] || echo "$1-linux-gnu-"
}

# point_hook_at DIRECTORY PREFIX: makes Podman's hook run the tool from PREFIX, which that staged directory will become.
point_hook_at() {
  local file=$1/share/oslimits/podman-hooks.d/oslimits.json text in_json=${2//\\/\\\\}
  text=$(<"$file") in_json=${in_json//\"/\\\"}
  printf '%s\n' "${text%%/usr/local/*}${in_json%/}/${text#*/usr/local/}" >"$file"
}
