//! Mountinfo, the membership, meminfo, the status, the online CPUs, NUMA nodes and ZFS.

#![no_main]

use oslimits::internal::{Question, Reader};
use oslimits_fuzz::{sections, serve};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    serve(sections(input), |recorder| {
        let reader = Reader::new(Question::Of(None, Some(recorder)));
        if input.len().is_multiple_of(2) {
            let memory = reader.memory().unwrap();
            assert!(memory.available(false).bytes <= memory.physical());
            assert!(memory.physical() <= reader.host().physical_memory);
        } else {
            assert!(reader.processors().unwrap().count().cpus >= 1);
        }
    });
});
