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

# The record lists each file that was installed, and each directory that was created, with a final slash.
# Its paths are relative, so that the prefix can move. Only those in a LIBDIR outside the prefix are
# absolute. The tool reads the record too, to find LIBDIR.
record=share/oslimits/installed-files

# locate ENTRY: sets $path to where that entry of the record is.
locate() {
  if [[ $1 == /* ]]; then path=$DESTDIR$1; else path=$root/$1; fi
}

remove_recorded() {
  local entry path
  while IFS= read -r entry; do
    locate "$entry"
    if [[ $entry != */ ]]; then
      rm -f -- "$path"
    elif [[ -d $path && ! -L ${path%/} ]]; then
      rmdir --ignore-fail-on-non-empty -- "$path"
    fi
  done <<<"$(LC_ALL=C sort --reverse "$root/$record")"
}

ldconfig=${LDCONFIG:-/sbin/ldconfig}

# The loader finds libraries in directories such as /usr/local/lib only through its cache.
is_in_loader_path() {
  local directory path
  [[ -z $DESTDIR && $EUID == 0 ]] || return 1
  locate "$(sed -n 's|liboslimits\.a$||p' "$root/$record" | tail -n 1)"
  while IFS= read -r directory; do
    [[ ! $directory -ef $path ]] || return 0
  done < <("$ldconfig" -N -X -v 2>/dev/null | sed -n 's|^\(/[^:]*\):.*|\1|p')
  return 1
}
