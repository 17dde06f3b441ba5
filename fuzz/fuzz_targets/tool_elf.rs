//! ELF files, as `run` and the hook read them, and the build information of Go programs.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only a part of each module is called")]

#[path = "../../cli/src/run/elf.rs"]
mod elf;
#[path = "../../cli/src/run/go.rs"]
mod go;
#[path = "../../cli/src/run/variables.rs"]
mod variables;

use elf::Elf;
use object::ReadCache;
use std::fs;
use std::io::Cursor;
use std::sync::LazyLock;

/// A small library that both needs and defines symbol versions. Rust links it into this program.
static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let library =
        fs::read(maps.split_whitespace().find(|it| it.contains("/libgcc_s")).unwrap()).unwrap();
    assert!(
        Elf::parse(&library[..]).unwrap().defined_versions().unwrap().contains(&&b"GCC_3.0"[..])
    );
    library
});

/// Every three bytes of the input change one byte near the library's start or end, where its tables are.
fn damaged(input: &[u8]) -> Vec<u8> {
    let mut file = LIBRARY.clone();
    for change in input.chunks_exact(3).take(32) {
        let offset = i16::from_le_bytes([change[0], change[1]]) / 4;
        let index = isize::from(offset).rem_euclid(file.len() as isize);
        file[index as usize] = change[2];
    }
    file
}

fn agree<T: PartialEq>(by_piece: Option<T>, whole: Option<T>) -> bool {
    by_piece.is_none() || by_piece == whole
}

fn with_length(string: &[u8]) -> Vec<u8> {
    let length = string.len();
    [&[length as u8 | 0x80, (length >> 7) as u8 | 0x80, (length >> 14) as u8], string].concat()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for file in [input, &damaged(input)] {
        // The tool reads a file piece by piece. That must find nothing that is not in the whole.
        let cache = ReadCache::new(Cursor::new(file));
        let Some(by_piece) = Elf::parse(&cache) else { continue };
        let whole = Elf::parse(file).unwrap();
        assert_eq!(by_piece.target(), whole.target());
        assert!(agree(by_piece.has_dynamic_linker(), whole.has_dynamic_linker()));
        assert!(agree(by_piece.section(".dynstr"), whole.section(".dynstr")));
        assert!(agree(by_piece.needed_versions(), whole.needed_versions()));
        assert!(agree(by_piece.defined_versions(), whole.defined_versions()));
    }

    _ = go::build_follows_quota(input, "");
    // Whatever the build's settings are, GODEBUG has the last word, but only from Go 1.25 on.
    let section = |version: &[u8]| [vec![0; 32], with_length(version), with_length(input)].concat();
    for (version, godebug, expected) in [
        (b"go1.25.3", "containermaxprocs=1", true),
        (b"go1.25.3", "containermaxprocs=0", false),
        (b"go1.24.9", "containermaxprocs=1", false),
    ] {
        assert_eq!(go::build_follows_quota(&section(version), godebug), Some(expected));
    }
});
