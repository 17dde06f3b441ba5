//! Large requests, in the order that they were made.
//!
//! Another process cannot see our untouched requests, and may take the same room. So a large request
//! waits while those before it hold much of the room. It is never refused for that: each wait ends by
//! itself, and one after another, or all would then take the room at once.
//!
//! A wait is short, as those before it have mostly been touched. But their threads may be starved of
//! CPU, or held up in `malloc` by a `fork`. So it is long while another process is taking room.

use super::atomic::{AtomicU64, Ordering::SeqCst};
use super::requests::{Requests, THREAD_IDS};
use super::slots::Slots;
use super::{Claim, LARGE, PAGE, Process};

/// This much is left to the reserve.
const HARMLESS: u64 = 1 << 20;
/// A larger request waits no longer than one of this size.
const LARGEST: u64 = 4 << 20;
/// Requests go ahead at this rate at least, which is far slower than memory is touched.
const BYTES_PER_MILLI: u64 = 16 << 10;
const LONGEST_WAIT_MILLIS: u64 = 5000;
const LONGEST_NAP_MILLIS: u64 = 64;
/// For this long after another process was seen to grow, a wait may last this much longer.
const CONTEST_MILLIS: u64 = 5000;
/// Less is within the error of a measurement.
const LEAST_GROWTH_OF_OTHERS: u64 = 2 << 20;

/// A word holds a ticket that wraps round, above Linux's thread id, above the count of pages.
const TICKET: u64 = THREAD * THREAD_IDS as u64;
const THREAD: u64 = 2 * LARGEST / PAGE;

pub struct Queue {
    next_ticket: AtomicU64,
    places: Slots<1024>,
    /// The most that others have left to this process, since they were last seen to grow.
    share: AtomicU64,
    contested_until_millis: AtomicU64,
}

/// It is left on drop.
pub struct Place<'a> {
    queue: &'a Queue,
    owner: u64,
    word: u64,
    /// In milliseconds. It is set at the first wait.
    patience: Option<u64>,
    waited: u64,
    is_contested: bool,
}

fn bytes(word: u64) -> u64 {
    word % THREAD * PAGE
}

fn thread(word: u64) -> u32 {
    (word % TICKET / THREAD) as u32
}

impl Queue {
    pub const fn empty() -> Self {
        Self {
            next_ticket: AtomicU64::new(0),
            places: Slots::empty(),
            share: AtomicU64::new(0),
            contested_until_millis: AtomicU64::new(0),
        }
    }

    /// `bytes` is the resident size plus the headroom, which the process's own heap does not change.
    pub fn note_share(&self, bytes: u64, millis: u64) {
        if self.share.fetch_max(bytes, SeqCst).saturating_sub(bytes) >= LEAST_GROWTH_OF_OTHERS {
            self.share.store(bytes, SeqCst);
            self.contested_until_millis.store(millis + CONTEST_MILLIS, SeqCst);
        }
    }

    /// `None` for a request that need not wait.
    pub fn join(&self, claim: &Claim, process: &dyn Process) -> Option<Place<'_>> {
        let pages = (claim.bytes > LARGE).then(|| claim.bytes.min(LARGEST) / PAGE)?;
        let thread = u64::from(process.thread() % THREAD_IDS);
        let word = self.next_ticket.fetch_add(TICKET, SeqCst) | (thread * THREAD) | pages;
        self.places.insert(claim.owner, word)?;
        Some(Place {
            queue: self,
            owner: claim.owner,
            word,
            patience: None,
            waited: 0,
            is_contested: false,
        })
    }

    /// As after `fork`.
    fn forget_dead_threads(&self, process: &dyn Process) {
        for (slot, word) in self.places.iter() {
            if !process.has_thread(thread(word)) {
                slot.replace(word, 0);
            }
        }
    }
}

impl Place<'_> {
    /// Sleeps while what is before it takes over a quarter of the `spare` room. Tells whether it did,
    /// in which case the caller must measure and call this again.
    pub fn wait(
        &mut self,
        requests: &Requests,
        spare: &dyn Fn() -> u64,
        process: &mut dyn Process,
    ) -> bool {
        let waited_before = self.waited;
        loop {
            let ahead = self.ahead();
            self.is_contested |= process.millis() < self.queue.contested_until_millis.load(SeqCst);
            let thread = thread(self.word);
            let crowd =
                ahead + requests.being_touched(self.owner, thread, self.is_contested, process);
            let batch = HARMLESS.max(spare() / 4);
            let patience =
                self.patience.map(|it| it + u64::from(self.is_contested) * CONTEST_MILLIS);
            // Only a measurement shows that the request of a thread which now idles was touched.
            let should_measure = self.is_contested
                && ahead <= batch
                && self.waited - waited_before >= LONGEST_NAP_MILLIS;
            if crowd <= batch || patience == Some(self.waited) || should_measure {
                return self.waited > waited_before;
            }
            let Some(patience) = patience else {
                self.queue.forget_dead_threads(process);
                requests.end_those_of_dead_threads(process);
                let millis = (self.ahead() + bytes(self.word)) / BYTES_PER_MILLI;
                self.patience = Some(millis.min(LONGEST_WAIT_MILLIS));
                continue;
            };
            // Longer at the back and on a slow machine, to leave the CPU to those who touch.
            let nap = (1 + ahead / batch) * (1 + self.waited / 256);
            let nap = nap.min(LONGEST_NAP_MILLIS).min(patience - self.waited);
            process.sleep(nap);
            self.waited += nap;
        }
    }

    fn ahead(&self) -> u64 {
        let words = self.queue.places.iter().map(|(_, word)| word);
        words.filter(|word| word.wrapping_sub(self.word).cast_signed() < 0).map(bytes).sum()
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.queue.places.remove(self.owner);
    }
}
