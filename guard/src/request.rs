//! What a program asks for, and how each kind is put to the heap guard.

use crate::applicant::{CREDIT, GRACE};
use crate::sys::{self, allocator};
use core::ops::Range;
use core::sync::atomic::AtomicU8;
use oslimits::heap_guard::{self, HeapGuard, Vm};
use oslimits::internal::{Contents, Reader, Scratch, page_size};

/// A block is huge if it is more than this part of the limit.
const HUGE: u64 = 16;
/// More than the shells and wrappers that wait for a program hold together.
const COMPANY: u64 = 2 << 20;

pub enum Request<'a> {
    /// Bytes from the allocator that have no address yet, or are too few to keep track of.
    Bytes(usize),
    /// A large block that the allocator has found. It counts whole until it is written or freed.
    Block(&'a [AtomicU8]),
    /// A mapping that the program is about to make or enlarge, and probably to fill.
    Mapping(usize),
    /// The same for pages that are mapped already, of which the written ones need no room.
    Pages(Range<usize>),
}

impl Request<'_> {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Bytes(bytes) | Self::Mapping(bytes) => *bytes,
            Self::Block(block) => block.len(),
            Self::Pages(addresses) => addresses.len(),
        }
    }

    pub fn is_of_allocator(&self) -> bool {
        matches!(self, Self::Bytes(_) | Self::Block(_))
    }

    /// Whether it has no address, so that a guard's budget can pay for it.
    pub fn is_charge(&self) -> bool {
        matches!(self, Self::Bytes(_) | Self::Mapping(_))
    }

    /// Whether `guard` admits it. A charge also pays for the thread's next [`CREDIT`].
    pub fn is_admitted(&self, guard: &mut HeapGuard) -> bool {
        let vm = &mut Program { is_outside_allocator: self.is_of_allocator() };
        let verdict = match self {
            Self::Bytes(bytes) | Self::Mapping(bytes) => {
                guard.charge(bytes.saturating_add(CREDIT), vm)
            }
            // A commit of written pages is admitted whatever the room. But they may be new: the
            // allocator may have cleared them, or its header may have brought in a huge page.
            Self::Block(block) => guard.charge(block.len().min(GRACE), vm).and_then(|()| {
                let Range { start, end } = block.as_ptr_range();
                match may_be_written(block.len()) {
                    true => guard.add_block(block, vm),
                    false => guard.commit(whole_pages(start.addr()..end.addr()), vm),
                }
            }),
            // A mapping is no promise: nothing says that the program will ever write it.
            Self::Pages(addresses) => {
                let verdict = guard.commit(addresses.clone(), vm);
                heap_guard::uncommit(addresses.clone());
                verdict
            }
        };
        verdict.is_ok()
    }
}

pub fn whole_pages(addresses: Range<usize>) -> Range<usize> {
    let start = addresses.start.next_multiple_of(page_size());
    start..(addresses.end & !(page_size() - 1)).max(start)
}

/// Near the limit the guard writes a block, so that other processes see it as taken. But a huge one
/// is often a buffer for the worst case, as `sort`'s and `xz`'s are, and stays unwritten unless
/// there are such processes.
fn may_be_written(bytes: usize) -> bool {
    bytes as u64 <= oslimits::physical_memory() / HUGE || held_by_others() > Some(COMPANY)
}

/// The anonymous memory of the other processes under the limit.
#[inline(never)]
fn held_by_others() -> Option<u64> {
    let mut reader = Reader::own();
    reader.trust_recent_limits();
    let mut all = Scratch::<Contents>::claim().ok()?;
    reader.memory().ok()?.read_contents(&mut all)?;
    all.anonymous.checked_sub(sys::anonymous_size()?)
}

struct Program {
    /// A mapping may be for an allocator that holds its locks.
    is_outside_allocator: bool,
}

impl Vm for Program {
    fn live_heap(&mut self) -> Option<u64> {
        None
    }

    fn collect(&mut self) {
        // glibc's allocator makes its mappings without coming to us.
        if self.is_outside_allocator || allocator::is_glibcs() {
            allocator::return_freed_memory();
        }
    }
}
