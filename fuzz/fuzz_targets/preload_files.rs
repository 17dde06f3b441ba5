//! The files that the preload rewrites, and its lists and masks of CPUs. The first byte of an input
//! chooses the file and a count of CPUs, and the rest is the real file's text.

#![no_main]
#![allow(dead_code, reason = "only the parsers are called")]

#[path = "../../preload/src/cpu_set.rs"]
mod cpu_set;
#[path = "../../preload/src/cpu_times.rs"]
mod cpu_times;
#[path = "../../preload/src/formats/mod.rs"]
mod formats;
#[path = "../../preload/src/sandbox.rs"]
mod sandbox;
#[path = "../../preload/src/text.rs"]
mod text;

mod sys {
    pub fn file_size_limit() -> u64 {
        u64::MAX
    }

    pub fn uptime() -> Option<u64> {
        None
    }
}

use cpu_set::{CpuSet, MAX_CPUS};
use formats::{cpuinfo, hex_mask, loadavg, meminfo, stat, status};
use rustix::fs::{MemfdFlags, memfd_create};
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::fd::AsRawFd;
use text::Output;

/// A file in memory with this text, and a path to it.
fn file_with(text: &[u8]) -> (File, CString) {
    let mut file = File::from(memfd_create(c"real", MemfdFlags::CLOEXEC).unwrap());
    file.write_all(text).unwrap();
    let path = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd())).unwrap();
    (file, path)
}

/// The view that `write` makes of a real file with this text.
fn view(text: &[u8], write: impl FnOnce(&mut Output, &CStr) -> Option<()>) -> Option<Vec<u8>> {
    let ((_real, path), mut out) = (file_with(text), Output::new(c"view").unwrap());
    write(&mut out, &path)?;
    let (mut file, mut shown) = (File::from(out.finish().unwrap()), Vec::new());
    file.rewind().unwrap();
    file.read_to_end(&mut shown).unwrap();
    Some(shown)
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

fn key_and_value(line: &[u8]) -> (&[u8], &[u8]) {
    let colon = line.iter().position(|&byte| byte == b':');
    colon.map_or((b"", b""), |at| (line[..at].trim_ascii(), line[at + 1..].trim_ascii()))
}

fn number(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok().filter(|it| !it.starts_with('+'))?.parse().ok()
}

/// The kernel ends each line, and those that are rewritten fit the preload's buffer.
fn has_ordinary_lines(text: &[u8]) -> bool {
    lines(text).iter().all(|line| line.len() <= 4096 && line.ends_with(b"\n"))
}

fn pieces_make_up_the_file(text: &[u8]) {
    let mut at = 0;
    let copy = view(text, |out, real| {
        text::read_lines(real, &mut |piece| {
            assert_eq!(piece.starts_line, at == 0 || text[at - 1] == b'\n');
            at += piece.text.len();
            assert!(piece.text.ends_with(b"\n") || piece.text.len() == 4096 || at == text.len());
            assert_eq!(lines(piece.text).len(), 1);
            out.bytes(piece.text)
        })
    });
    assert_eq!(copy.unwrap(), text);
}

fn cpuinfo_has_the_cpus_from_0(text: &[u8], count: usize) {
    let shown = view(text, |out, real| cpuinfo::write(out, real, count));
    let Some(shown) = shown.filter(|_| has_ordinary_lines(text)) else { return };
    let fields = lines(&shown).into_iter().map(key_and_value);
    let cpus = fields.filter(|(key, _)| key == b"processor").filter_map(|(_, cpu)| number(cpu));
    // An entry of the kernel's has one such line.
    let is_one_for_each_entry = lines(text).split(|line| *line == b"\n").all(|entry| {
        entry.iter().filter(|line| key_and_value(line).0 == b"processor").count() <= 1
    });
    if is_one_for_each_entry {
        assert_eq!(cpus.collect::<Vec<_>>(), Vec::from_iter(0..count as u64));
        assert_eq!(view(&shown, |out, real| cpuinfo::write(out, real, count)).unwrap(), shown);
    }
}

fn stat_keeps_its_other_lines(text: &[u8], count: usize) {
    let times = cpu_times::Times { of_all: [1 << 40; 3], of_each: [1 << 30; 3] };
    let shown = view(text, |out, real| stat::write(out, real, count, &times)).unwrap();
    let (of_cpus, others): (Vec<_>, Vec<_>) =
        lines(text).into_iter().partition(|line| line.starts_with(b"cpu"));
    let shown = lines(&shown);
    assert!(shown[count].starts_with(format!("cpu{} ", count - 1).as_bytes()));
    if of_cpus.iter().all(|line| line.len() <= 4096) {
        assert_eq!(shown[1 + count..], others);
    }
}

fn status_changes_only_the_masks(text: &[u8], count: usize) {
    let ids = CpuSet::of(&mut (0..count).step_by(2)).unwrap();
    let shown = view(text, |out, real| status::write(out, real, &ids));
    let Some(shown) = shown.filter(|_| has_ordinary_lines(text)) else { return };
    assert_eq!(lines(&shown).len(), lines(text).len());
    for (line, real) in lines(&shown).into_iter().zip(lines(text)) {
        let (key, value) = key_and_value(line);
        assert_eq!(key, key_and_value(real).0);
        match key {
            b"Cpus_allowed_list" => assert_eq!(CpuSet::parse(value).unwrap().words(), ids.words()),
            b"Cpus_allowed" => {
                assert_eq!(hex_mask::read(&file_with(value).1).unwrap().0.words(), ids.words())
            }
            _ => assert_eq!(line, real),
        }
    }
}

fn load_is_at_most_the_hosts(text: &[u8], count: usize) {
    let threads = loadavg::Threads { active: count as u64, all: 2 * count as u64 };
    let averages = [1, 10, 100].map(|part| count as u64 * loadavg::ONE / part);
    let shown = view(text, |out, real| loadavg::write(out, real, threads, averages));
    let Some(shown) = shown.filter(|_| has_ordinary_lines(text)) else { return };
    let figures = |line: &[u8]| -> Vec<u128> {
        let words = line.split(|byte| b" ./\n".contains(byte)).take(9);
        let words: Vec<_> = words.map(|word| u128::from(number(word).unwrap())).collect();
        let hundredths = words[..6].chunks(2).map(|average| average[0] * 100 + average[1]);
        hundredths.chain(words[6..].iter().copied()).collect()
    };
    for (line, real) in lines(&shown).into_iter().zip(lines(text)) {
        let (ours, hosts) = (figures(line), figures(real));
        assert!(ours.iter().zip(&hosts).all(|(ours, hosts)| ours <= hosts));
        assert_eq!((ours[0], ours[5]), (hosts[0].min(count as u128 * 100), hosts[5]));
    }
}

/// Figures of any size, made of the text's first bytes.
fn memory_use(text: &[u8]) -> meminfo::MemoryUse {
    let mut used: meminfo::MemoryUse = bytemuck::Zeroable::zeroed();
    bytemuck::bytes_of_mut(&mut used).iter_mut().zip(text).for_each(|(to, byte)| *to = *byte);
    used.make_it_add_up();
    used
}

fn meminfo_keeps_its_lines(text: &[u8], count: usize) {
    let (used, node) = (memory_use(text), (Some(0), count as u64));
    let shown = view(text, |out, real| meminfo::write(out, real, &used, node)).unwrap();
    if has_ordinary_lines(text) {
        assert_eq!(lines(&shown).len(), lines(text).len());
        for (line, real) in lines(&shown).into_iter().zip(lines(text)) {
            let ((key, value), of_host) = (key_and_value(line), key_and_value(real));
            let is_a_size = value.strip_suffix(b" kB").and_then(number).is_some();
            assert!(line == real || key == of_host.0 && is_a_size && of_host.1.ends_with(b" kB"));
        }
    }
}

fn meminfo_adds_up(bytes: &[u8], count: usize) {
    let keys = "MemTotal MemFree MemAvailable Cached AnonPages Slab Active Inactive Shmem Dirty";
    let text: String = keys.split(' ').map(|key| format!("{key}: 1 kB\n")).collect();
    let (used, nodes) = (memory_use(bytes), count % 3 + 2);
    let figures = |node| -> Vec<u64> {
        let shown = view(text.as_bytes(), |out, real| meminfo::write(out, real, &used, node));
        shown.unwrap().split(|&byte| byte == b' ').filter_map(number).collect()
    };
    let whole = figures((Some(0), 1));
    let [total, free, available, cached, anonymous, slab, active, inactive, shared, dirty] =
        whole[..].try_into().unwrap();
    assert!(free + cached + anonymous + slab <= total && free + active + inactive <= total);
    assert!(available <= total && shared.max(dirty) <= cached);

    let parts: Vec<_> = (0..nodes).map(|place| figures((Some(place), nodes as u64))).collect();
    let sums = (0..whole.len()).map(|line| parts.iter().map(|part| part[line]).sum::<u64>());
    assert_eq!(sums.collect::<Vec<_>>(), whole);
}

fn a_list_reads_back(text: &[u8]) {
    let Some(cpus) = CpuSet::parse(text) else { return };
    let listed = cpus.to_string();
    assert_eq!(CpuSet::parse(listed.as_bytes()).unwrap().words(), cpus.words());
    assert_eq!(cpus.members().count(), cpus.len());
    assert_eq!(cpus.members().last().map_or(0, |last| last + 1), cpus.end());
}

fn a_mask_reads_back(text: &[u8]) {
    let (cpus, digits) = hex_mask::read(&file_with(text).1).unwrap();
    let Some(shown) = view(b"", |out, _| hex_mask::write(out, &cpus, digits)) else {
        return assert!(digits > MAX_CPUS / 4);
    };
    let (again, digits_again) = hex_mask::read(&file_with(&shown).1).unwrap();
    assert_eq!((again.words(), digits_again), (cpus.words(), digits));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, text)) = input.split_first() else { return };
    let count = usize::from(choice / 9) + 1;
    match choice % 9 {
        0 => pieces_make_up_the_file(text),
        1 => cpuinfo_has_the_cpus_from_0(text, count),
        2 => stat_keeps_its_other_lines(text, count),
        3 => status_changes_only_the_masks(text, count),
        4 => load_is_at_most_the_hosts(text, count),
        5 => meminfo_keeps_its_lines(text, count),
        6 => meminfo_adds_up(text, count),
        7 => a_list_reads_back(text),
        _ => a_mask_reads_back(text),
    }
});
