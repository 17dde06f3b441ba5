# shellcheck shell=bash disable=SC2154  # the script sets $cache
# For the scripts that build a runtime on oslimits. Each keeps its source and objects in $cache.

# quietly COMMAND...: shows its output only if it fails.
quietly() { "$@" &>"$cache/log" || { tail -n 60 "$cache/log" >&2 && exit 1; }; }

# once STAMP KEY COMMAND...: runs it unless it has succeeded with this key before.
once() {
  [[ ! -e $1 || $(<"$1") != "$2" ]] || return 0
  rm -f "$1"
  "${@:3}"
  echo "$2" >"$1"
}

sum() { cat "$@" | cksum; }

# unpack PACKAGE: Debian 13's upstream source of it, as $cache/source.
unpack() {
  local tarball
  tarball=$(scripts/need-source trixie "$1")
  rm -rf "$cache/source"
  mkdir "$cache/source"
  tar -xf "$tarball" -C "$cache/source" --strip-components=1
}

# port_diff: what examples/edit has changed in $cache/source.
port_diff() {
  local file
  find "$cache/source/.originals" -type f -printf '%P\n' | sort | while read -r file; do
    diff -up --label "a/$file" --label "b/$file" "$cache"/source/{.originals/,}"$file" || [[ $? == 1 ]]
  done
}
