//! The loaded ELF objects and their symbols, read from the dynamic linker's own tables.

use core::ffi::{CStr, c_char, c_int, c_ulong};
use core::num::NonZeroUsize;
use core::{ptr, slice};

#[cfg(target_pointer_width = "32")]
use libc::{Elf32_Ehdr as FileHeader, Elf32_Phdr as Segment, Elf32_Sym as Symbol};
#[cfg(target_pointer_width = "64")]
use libc::{Elf64_Ehdr as FileHeader, Elf64_Phdr as Segment, Elf64_Sym as Symbol};

const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_SONAME: usize = 14;
const DT_DEBUG: usize = 21;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const DT_VERSYM: usize = 0x6fff_fff0;
const STT_GNU_IFUNC: u8 = 10;
/// Marks a version that is kept only for old programs.
const VERSYM_HIDDEN: u16 = 0x8000;
/// Objects are mapped at multiples of this, whatever the page size.
const SMALLEST_PAGE: usize = 4096;

/// The start of `struct r_debug` in `<link.h>`, which lists the loaded objects for debuggers.
#[repr(C)]
struct Rendezvous {
    version: c_int,
    first: *const Object,
}

/// The start of `struct link_map`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Object {
    base: usize,
    name: *const c_char,
    /// Tags and their values, up to a tag of 0.
    dynamic: *const [usize; 2],
    next: *const Object,
}

unsafe extern "C" {
    /// This library's own dynamic section.
    static _DYNAMIC: [usize; 2];
}

#[derive(Clone, Copy, PartialEq)]
pub enum Versions {
    Default,
    /// Also a version that the C library keeps only for old programs.
    Any,
}

/// The loaded objects, in the order in which symbols are looked up.
///
/// The list comes from the program's `DT_DEBUG`. The symbol `_r_debug` would not do, as a program
/// may define its own.
fn loaded() -> Option<impl Iterator<Item = &'static Object>> {
    let list = Object::program()?.entry(DT_DEBUG)? as *const Rendezvous;
    // SAFETY: the dynamic linker sets the entry and the list before any of our code runs, and
    // objects that were loaded with the program are never unloaded. A search gets past those only for a
    // name that libc lacks. It then assumes that no `dlclose` runs, as taking the list's lock could hang.
    unsafe {
        Some(core::iter::successors(list.as_ref()?.first.as_ref(), |object| object.next.as_ref()))
    }
}

/// The first object after this one that exports a function `name`, and that function.
#[inline(never)]
pub fn find_later(name: &[u8], wanted: Versions) -> Option<(Object, NonZeroUsize)> {
    let mut later = loaded()?.skip_while(|object| !object.is_this_library()).skip(1);
    later.find_map(|object| Some((*object, object.function(name, wanted)?)))
}

/// The first function or variable `name` that the program or any library exports.
pub fn find_first(name: &[u8]) -> Option<NonZeroUsize> {
    loaded()?.find_map(|object| object.function(name, Versions::Any))
}

/// Whether the program or any library needs a symbol from another one, whose name `matches`.
pub fn is_imported(matches: &dyn Fn(&[u8]) -> bool) -> bool {
    loaded().is_some_and(|mut all| all.any(|object| object.imports(matches) == Some(true)))
}

/// Whether another file of this library, which has this `soname`, comes before this one.
#[inline(never)]
pub fn is_a_later_copy(soname: &CStr) -> bool {
    let is_a_copy = |object: &&Object| object.soname() == Some(soname);
    loaded().and_then(|mut all| all.find(is_a_copy)).is_some_and(|first| !first.is_this_library())
}

impl Object {
    fn program() -> Option<Self> {
        // SAFETY: Linux always gives both entries, which describe the program's mapped headers.
        let segments = unsafe {
            let first = (libc::getauxval(libc::AT_PHDR) as *const Segment).as_ref()?;
            slice::from_raw_parts(first, libc::getauxval(libc::AT_PHNUM) as usize)
        };
        let headers = segments.iter().find(|segment| segment.p_type == libc::PT_PHDR)?;
        Self::mapped_at(segments.as_ptr().addr().wrapping_sub(headers.p_vaddr as usize), segments)
    }

    /// The C library, known by a function that no other library has reason to replace.
    pub fn c_library() -> Option<Self> {
        let listed = find_later(b"getauxval", Versions::Any).map(|(object, _)| object);
        // The address of `getauxval` would not do: on x86-64 it is our own, and an old glibc lacks it.
        listed.or_else(|| Self::around(libc::getrlimit as *const () as usize))
    }

    /// The object with `code` in it, found without the list: its ELF header is the nearest below.
    fn around(code: usize) -> Option<Self> {
        let mut pages = (1..=code / SMALLEST_PAGE).rev().map(|page| page * SMALLEST_PAGE);
        // SAFETY: an object is mapped without a gap from its header to the end of its code, and
        // the header says where in that range the program headers are.
        let (start, segments) = unsafe {
            let start = pages.find(|&page| *(page as *const [u8; 4]) == *b"\x7fELF")?;
            let header = &*(start as *const FileHeader);
            let first = (start + header.e_phoff as usize) as *const Segment;
            (start, slice::from_raw_parts(first, header.e_phnum.into()))
        };
        let lowest = segments.iter().find(|segment| segment.p_type == libc::PT_LOAD)?;
        Self::mapped_at(start.wrapping_sub(lowest.p_vaddr as usize), segments)
    }

    #[inline(never)]
    fn mapped_at(base: usize, segments: &[Segment]) -> Option<Self> {
        let section = segments.iter().find(|segment| segment.p_type == libc::PT_DYNAMIC)?;
        let dynamic = base.wrapping_add(section.p_vaddr as usize) as _;
        Some(Self { base, name: ptr::null(), dynamic, next: ptr::null() })
    }

    fn is_this_library(&self) -> bool {
        ptr::eq(self.dynamic, &raw const _DYNAMIC)
    }

    pub fn soname(&self) -> Option<&CStr> {
        let (offset, names) = (self.entry(DT_SONAME)?, self.table::<c_char>(DT_STRTAB)?);
        // SAFETY: the entry is the offset of a C string in that table.
        Some(unsafe { CStr::from_ptr(names.add(offset)) })
    }

    #[inline(never)]
    fn entry(&self, tag: usize) -> Option<usize> {
        // SAFETY: a loaded object's dynamic section is mapped, and is read only up to its end.
        let entries = (0..).map(|index| unsafe { *self.dynamic.add(index) });
        entries.take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|it| it[1])
    }

    fn table<T>(&self, tag: usize) -> Option<*const T> {
        let address = self.entry(tag)?;
        // glibc adds the base to these in place, on most processors. musl does not.
        Some((if address < self.base { self.base.wrapping_add(address) } else { address }) as _)
    }

    fn imports(&self, matches: &dyn Fn(&[u8]) -> bool) -> Option<bool> {
        let (symbols, names) = (self.table::<Symbol>(DT_SYMTAB)?, self.table::<c_char>(DT_STRTAB)?);
        let hashes = self.table::<u32>(DT_GNU_HASH).or_else(|| self.table(DT_HASH))?;
        // SAFETY: in either hash table the second word is a count of symbols, which includes the
        // undefined ones. Each has the offset of a C string.
        unsafe {
            let listed = slice::from_raw_parts(symbols, *hashes.add(1) as usize);
            let mut undefined = listed.iter().filter(|symbol| symbol.st_shndx == 0);
            Some(
                undefined
                    .any(|it| matches(CStr::from_ptr(names.add(it.st_name as usize)).to_bytes())),
            )
        }
    }

    /// The address of the function that this object exports as `name`.
    pub fn function(&self, name: &[u8], wanted: Versions) -> Option<NonZeroUsize> {
        let (symbols, names) = (self.table::<Symbol>(DT_SYMTAB)?, self.table::<c_char>(DT_STRTAB)?);
        let versions = self.table::<u16>(DT_VERSYM).filter(|_| wanted == Versions::Default);
        // SAFETY: the indices come from this object's hash table, which the dynamic linker trusts
        // in the same way.
        let symbol = unsafe {
            let is_it = |&index: &usize| {
                let symbol = &*symbols.add(index);
                symbol.st_shndx != 0
                    && versions.is_none_or(|all| *all.add(index) & VERSYM_HIDDEN == 0)
                    && CStr::from_ptr(names.add(symbol.st_name as usize)).to_bytes() == name
            };
            &*symbols.add(match self.table(DT_GNU_HASH) {
                Some(table) => gnu_chain(table, name).find(is_it),
                // The older table is rare, so only its count of symbols is used.
                None => (1..*self.table::<u32>(DT_HASH)?.add(1) as usize).find(is_it),
            }?)
        };
        let address = self.base.wrapping_add(symbol.st_value as usize);
        if symbol.st_info & 0xf != STT_GNU_IFUNC {
            return NonZeroUsize::new(address);
        }
        // SAFETY: such a symbol is a function that picks the real one. It takes nothing on x86,
        // and elsewhere the processor's features and optional pointers.
        NonZeroUsize::new(unsafe {
            type Resolver = unsafe extern "C" fn(c_ulong, usize, usize) -> usize;
            core::mem::transmute::<usize, Resolver>(address)(libc::getauxval(libc::AT_HWCAP), 0, 0)
        })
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
