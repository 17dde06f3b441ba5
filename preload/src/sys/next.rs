//! Finds the function that a wrapper stands in for, in the dynamic linker's own tables.
//!
//! `dlsym(RTLD_NEXT)` is not safe where `open` and `sysconf` are. It waits for any thread that is
//! inside `dlopen`, it clears the program's pending `dlerror`, and before glibc 2.34 it calls
//! `calloc`, which hangs an allocator that is asking for its page size.

use arrayvec::ArrayVec;
use core::ffi::{CStr, c_char, c_int};
use core::num::NonZeroUsize;
use core::ptr;
use once_cell::race::OnceNonZeroUsize;

#[cfg(target_pointer_width = "32")]
use libc::Elf32_Sym as Symbol;
#[cfg(target_pointer_width = "64")]
use libc::Elf64_Sym as Symbol;

const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const DT_VERSYM: usize = 0x6fff_fff0;
const STT_FUNC: u8 = 2;
/// Marks a version that is kept only for old programs.
const VERSYM_HIDDEN: u16 = 0x8000;

/// The start of `struct r_debug` in `<link.h>`, which lists the loaded objects for debuggers.
#[repr(C)]
struct Rendezvous {
    version: c_int,
    first: *const Object,
}

/// The start of `struct link_map`.
#[repr(C)]
struct Object {
    base: usize,
    name: *const c_char,
    /// Tags and their values, up to a tag of 0.
    dynamic: *const [usize; 2],
    next: *const Object,
}

/// Each C library defines one of the two, and the other is null.
#[repr(C)]
struct Anchors {
    glibc: *const Rendezvous,
    musl: *const *const Rendezvous,
}

// Stable Rust has no weak references.
core::arch::global_asm!(
    ".weak _r_debug, _dl_debug_addr",
    ".pushsection .data.rel.ro, \"aw\"",
    ".balign 8",
    ".globl oslimits_anchors",
    ".hidden oslimits_anchors",
    "oslimits_anchors: .dc.a _r_debug, _dl_debug_addr",
    ".popsection",
);

unsafe extern "C" {
    static oslimits_anchors: Anchors;
    /// This library's own dynamic section.
    static _DYNAMIC: [usize; 2];
}

/// The address of a function, looked up on first use.
pub struct Next(OnceNonZeroUsize);

impl Next {
    pub const fn new() -> Self {
        Self(OnceNonZeroUsize::new())
    }

    #[inline]
    pub fn get(&self, name: &'static str) -> Option<NonZeroUsize> {
        self.0.get().or_else(|| self.look_up(name))
    }

    #[cold]
    #[inline(never)]
    fn look_up(&self, name: &str) -> Option<NonZeroUsize> {
        let find = |name, versions| later_objects().find_map(|it| it.function(name, versions));
        // musl dropped the names with `64`, and its linker maps them only if nothing defines them.
        let without_64: ArrayVec<u8, 32> =
            name.bytes().filter(|byte| !b"64".contains(byte)).take(32).collect();
        let address = find(name.as_bytes(), Versions::Default)
            .or_else(|| find(name.as_bytes(), Versions::Any))
            .or_else(|| find(&without_64, Versions::Default))?;
        Some(self.0.get_or_init(|| address))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Versions {
    Default,
    /// A C library can keep a function for old programs only.
    Any,
}

/// The objects that were loaded after this one.
fn later_objects() -> impl Iterator<Item = &'static Object> {
    // SAFETY: the dynamic linker sets the anchors and the list before any of our code runs, and
    // objects that were loaded with the program never go. A search gets past those only for a name
    // that libc lacks; it then counts on no `dlclose` at that moment, as the list's lock can hang.
    unsafe {
        let Anchors { glibc, musl } = oslimits_anchors;
        let list = glibc.as_ref().or_else(|| musl.as_ref()?.as_ref());
        let first = list.and_then(|list| list.first.as_ref());
        core::iter::successors(first, |object| object.next.as_ref())
            .skip_while(|object| !ptr::eq(object.dynamic, &raw const _DYNAMIC))
            .skip(1)
    }
}

impl Object {
    fn table<T>(&self, tag: usize) -> Option<*const T> {
        // SAFETY: a loaded object's dynamic section is mapped, and is read only up to its end.
        let entries = (0..).map(|index| unsafe { *self.dynamic.add(index) });
        let [_, address] =
            entries.take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag)?;
        // glibc adds the base to these in place, on most processors. musl does not.
        Some((if address < self.base { self.base.wrapping_add(address) } else { address }) as _)
    }

    fn function(&self, name: &[u8], wanted: Versions) -> Option<NonZeroUsize> {
        let (symbols, names) = (self.table::<Symbol>(DT_SYMTAB)?, self.table::<c_char>(DT_STRTAB)?);
        let versions = self.table::<u16>(DT_VERSYM).filter(|_| wanted == Versions::Default);
        // SAFETY: the indices come from this object's hash table, which the dynamic linker trusts
        // in the same way.
        unsafe {
            let address_of = |index: usize| {
                let symbol = &*symbols.add(index);
                let is_it = symbol.st_shndx != 0
                    && symbol.st_info & 0xf == STT_FUNC
                    && versions.is_none_or(|all| *all.add(index) & VERSYM_HIDDEN == 0)
                    && CStr::from_ptr(names.add(symbol.st_name as usize)).to_bytes() == name;
                NonZeroUsize::new(self.base.wrapping_add(symbol.st_value as usize))
                    .filter(|_| is_it)
            };
            match self.table(DT_GNU_HASH) {
                Some(table) => gnu_chain(table, name).find_map(address_of),
                // The older table is rare, so only its count of symbols is used.
                None => (1..*self.table::<u32>(DT_HASH)?.add(1) as usize).find_map(address_of),
            }
        }
    }
}

/// The indices of the symbols that may be `name`. The table has four counts, a Bloom filter of
/// machine words, the buckets, and a word for each symbol whose lowest bit ends a chain.
///
/// # Safety
///
/// `table` must be a loaded object's `DT_GNU_HASH`.
unsafe fn gnu_chain(table: *const u32, name: &[u8]) -> impl Iterator<Item = usize> {
    let hash =
        name.iter().fold(5381u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
    // SAFETY: every offset follows from the table's own counts, and no chain is read past its end.
    let word = move |index: usize| unsafe { *table.add(index) as usize };
    let (bucket_count, first_hashed) = (word(0), word(1));
    let buckets = 4 + word(2) * (size_of::<usize>() / 4);
    let first = (hash as usize).checked_rem(bucket_count).map(|bucket| word(buckets + bucket));
    core::iter::successors(first.filter(|&index| index != 0), move |&index| {
        (word(buckets + bucket_count + index - first_hashed) & 1 == 0).then_some(index + 1)
    })
}
