# For Linux. As a subproject, dependency('oslimits') gives the static library. On its own, it installs the library.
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
      cargo=$2 target=$PWD/$3 output=$PWD/$4
      cd "$1"
      shift 4
      "$cargo" build --release --locked --package oslimits-capi --target-dir "$target"
      if [ ! -e "$output" ] || [ "$target/release/liboslimits.a" -nt "$output" ]; then
        sh packaging/seal-archive "$target/release/liboslimits.a" "$output" "$@"
      fi''',
    'sh', meson.current_source_dir(), find_program('cargo'), '@PRIVATE_DIR@', '@OUTPUT@',
    meson.get_compiler('c').cmd_array(),
  ],
  build_always_stale: true,
  build_by_default: not meson.is_subproject(),
  console: true)

meson.override_dependency('oslimits', declare_dependency(link_with: archive, include_directories: 'include'))

if not meson.is_subproject()
  meson.add_install_script('sh', '-ec',
    'cd "$1"; PREFIX=$MESON_INSTALL_PREFIX LIBDIR=$2 packaging/install library "$3.p/release" "$3"',
    'sh', meson.current_source_dir(), get_option('libdir'), archive.full_path())
endif
