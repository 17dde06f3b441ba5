//! The source of the cache and of the guards' ledger, unchanged, under the interleavings and stale reads that loom can make.

#![cfg(test)]
#![allow(dead_code, reason = "the models use only part of them")]

mod atomic;
#[path = "../../../../src/cache.rs"]
mod cache;
mod ledger;
#[path = "../../../../src/base/plain.rs"]
mod plain;
#[path = "../../../../src/base/record.rs"]
mod record;

use atomic::{AtomicU64, Ordering::Relaxed};
use cache::{Fresh, Stamp, expire_all};
use loom::thread::spawn;
use record::Record;

/// Where the cache looks for these.
mod base {
    pub(crate) use crate::atomic;
    pub use crate::plain_data;
    pub use crate::record::{Record, words};
}

mod limits {
    pub mod headroom {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Left {
            pub bytes: u64,
            pub limit: u64,
            pub used: u64,
        }
    }
}

/// A clock that stands still, so that only a refresh expires an answer.
mod sys {
    pub struct Clock;

    pub fn now(_: Clock) -> Option<u64> {
        Some(0)
    }
}

/// Tries every execution with up to so many preemptions, unless `LOOM_MAX_PREEMPTIONS` allows more.
fn check(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(Some(preemptions));
    builder.check(move || {
        atomic::forget_all();
        model();
    });
}

#[test]
fn a_reader_gets_one_whole_write_or_a_miss() {
    static RECORD: Record<3> = Record::empty();
    check(3, || {
        RECORD.store(&[1u32; 3]);
        let writers = [2u32, 3].map(|word| spawn(move || RECORD.store(&[word; 3])));
        let mut value = [0u32; 3];
        if RECORD.load(&mut value) {
            assert!([[1; 3], [2; 3], [3; 3]].contains(&value), "{value:?}");
        }
        writers.into_iter().for_each(|writer| writer.join().unwrap());

        // Whatever the two have left, the next write repairs it.
        RECORD.store(&[4u32; 3]);
        assert!(RECORD.load(&mut value) && value == [4; 3]);
    });
}

#[test]
fn an_abandoned_write_is_a_miss_until_the_next_one() {
    static RECORD: Record<2> = Record::empty();
    check(3, || {
        let mut value = [0u32; 2];
        assert!(!RECORD.load(&mut value));
        RECORD.store(&[1u32, 2]);
        RECORD.store_start(&[3u32, 4], 4);
        assert!(!RECORD.load(&mut value));
        RECORD.store(&[5u32, 6]);
        assert!(RECORD.load(&mut value) && value == [5, 6]);
    });
}

#[test]
fn a_value_of_varying_length_is_never_cut_or_padded() {
    static RECORD: Record<3> = Record::empty();
    /// The first word counts those in use.
    fn spare(value: &[u32; 3]) -> usize {
        4 * (3 - value[0] as usize)
    }
    check(3, || {
        RECORD.store(&[3u32, 7, 7]);
        let writers = [[2, 8, 0], [3, 9, 9]]
            .map(|value| spawn(move || RECORD.store_start(&value, spare(&value))));
        let mut value = [0u32; 3];
        if RECORD.load_start::<_, 1>(&mut value, spare) {
            assert!(matches!(value, [3, 7, 7] | [2, 8, _] | [3, 9, 9]), "{value:?}");
        }
        writers.into_iter().for_each(|writer| writer.join().unwrap());
    });
}

#[test]
fn an_answer_from_before_a_refresh_is_never_served_after_it() {
    const BEFORE: u64 = 0x1_0000_0001;
    const AFTER: u64 = 0x2_0000_0002;
    static SETTING: AtomicU64 = AtomicU64::new(BEFORE);
    static ANSWER: Fresh<1> = Fresh::empty();
    /// In the order that the queries keep: the stamp, and then what the answer depends on.
    fn query() -> u64 {
        let asked = Stamp::now(sys::Clock);
        ANSWER.get(asked).unwrap_or_else(|| {
            let answer = SETTING.load(Relaxed);
            ANSWER.set(asked, answer);
            answer
        })
    }
    check(3, || {
        query();
        expire_all();
        let other = spawn(query);
        SETTING.store(AFTER, Relaxed);
        expire_all();
        assert_eq!(query(), AFTER);
        assert!([BEFORE, AFTER].contains(&other.join().unwrap()));
        assert_eq!(query(), AFTER);
    });
}
