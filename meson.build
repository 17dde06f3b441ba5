# For use as a subproject on Linux: dependency('oslimits') gives the static library.
project('oslimits', 'c', meson_version: '>= 0.57')

if meson.is_cross_build() or host_machine.system() != 'linux'
  error('Meson builds oslimits only for this Linux machine. Build it with CMake, or install it.')
endif

# Cargo runs in the source tree, where a source release names its vendored crates. It knows what is
# out of date, so the target always runs it.
archive = custom_target('liboslimits.a',
  output: 'liboslimits.a',
  command: [
    'sh', '-ec', '''
      build=$PWD
      cd "$1"
      "$2" build --release --locked --package oslimits-capi --target-dir "$build/$3"
      if [ ! -e "$build/$4" ] || [ "$build/$3/release/liboslimits.a" -nt "$build/$4" ]; then
        sh packaging/seal-archive "$build/$3/release/liboslimits.a" "$build/$4"
      fi''',
    'sh', meson.current_source_dir(), find_program('cargo'), '@PRIVATE_DIR@', '@OUTPUT@',
  ],
  build_always_stale: true,
  console: true)

meson.override_dependency('oslimits', declare_dependency(link_with: archive, include_directories: 'include'))
