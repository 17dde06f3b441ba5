# shellcheck shell=bash
# Sets $root from PREFIX and DESTDIR, and keeps the record of what is installed there.

. packaging/lib.sh

# Only some shells expand the tilde in `make PREFIX=~/.local`.
as_meant() {
  case $1 in
    *\$* | \~[!/]*) die "'$1' was not expanded by the shell. Write the path out" ;;
    \~ | \~/*) echo "$HOME${1:1}" ;;
    *) printf '%s\n' "$1" ;;
  esac
}

PREFIX=$(as_meant "${PREFIX-}")
DESTDIR=$(as_meant "${DESTDIR-}")
[[ $PREFIX ]] || die "PREFIX is empty. For the root directory, use PREFIX=/"
[[ -z $DESTDIR || $PREFIX == /* ]] || die "with DESTDIR, PREFIX must start with /, and '$PREFIX' does not"
root=$(realpath --canonicalize-missing -- "$DESTDIR$PREFIX")

# Each file that was installed, and with a slash at the end each directory that was made for them.
# The paths are relative, so that the prefix can move.
record=share/oslimits/installed-files

remove_recorded() {
  local entry
  while IFS= read -r entry; do
    if [[ $entry != */ ]]; then
      rm -f -- "$root/$entry"
    elif [[ -d $root/$entry && ! -L $root/${entry%/} ]]; then
      rmdir --ignore-fail-on-non-empty -- "$root/$entry"
    fi
  done <<<"$(LC_ALL=C sort --reverse "$root/$record")"
}

ldconfig=${LDCONFIG:-/sbin/ldconfig}

# The loader finds libraries in directories such as /usr/local/lib only through its cache.
is_in_loader_path() {
  local directory
  [[ -z $DESTDIR && $EUID == 0 ]] || return 1
  while IFS= read -r directory; do
    [[ ! $directory -ef $root/lib ]] || return 0
  done < <("$ldconfig" -N -X -v 2>/dev/null | sed -n 's|^\(/[^:]*\):.*|\1|p')
  return 1
}
