use super::membership::Version;
use super::*;
use crate::base::path::Path;
use crate::base::{Error, HostMemory, Result};
use crate::sys::Input;
use proptest::prelude::*;

/// Hands out at most `piece` bytes at a time, and fails at `fails_at`.
struct Pieces<'a> {
    bytes: &'a [u8],
    at: usize,
    piece: usize,
    fails_at: usize,
}

impl Input for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        if self.at >= self.fails_at {
            return Err(Error::Os(libc::ENODEV));
        }
        let count = self.piece.min(buffer.len()).min(self.bytes.len() - self.at);
        buffer[..count].copy_from_slice(&self.bytes[self.at..][..count]);
        self.at += count;
        Ok(count)
    }

    fn seek(&mut self, offset: u64) -> Result<()> {
        self.at = offset as usize;
        Ok(())
    }
}

fn parse_split<T>(
    bytes: &[u8],
    piece: usize,
    buffer: usize,
    parser: impl FnOnce(&mut Scanner) -> Result<T>,
) -> Result<T> {
    Scanner::new(&mut Pieces { bytes, at: 0, piece, fails_at: usize::MAX }, &mut vec![0; buffer])
        .parse(parser)
}

fn parse<T>(text: &str, parser: impl FnOnce(&mut Scanner) -> Result<T>) -> Result<T> {
    parse_split(text.as_bytes(), 3, 8, parser)
}

fn cpu_cgroup(file: &mut Scanner) -> Result<(u64, Vec<u8>)> {
    let mut path: Path = bytemuck::Zeroable::zeroed();
    membership::find(file, "cpu", false, &mut path).map(|id| (id, path.as_bytes().to_vec()))
}

/// The id, root, mount point and access of each v1 mount of the cpu controller.
type Mount = (u32, Vec<u8>, Vec<u8>, bool);

fn cpu_mounts(file: &mut Scanner) -> Result<Vec<Mount>> {
    let mount = |line: &mut Scanner| {
        let id = mountinfo::ids(line)?.id;
        let (root, point) =
            (mountinfo::path(line, |p| p.collect())?, mountinfo::path(line, |p| p.collect())?);
        Some((id, root, point, mountinfo::hierarchy(line, Version::V1, "cpu")?))
    };
    let mut mounts = Vec::new();
    while !file.at_end() {
        mounts.extend(mount(file));
        file.skip_line();
    }
    Ok(mounts)
}

#[test]
fn a_limit_is_a_number_or_none() {
    for (text, expected) in [
        ("536870912\n", Ok(Some(536870912))),
        ("7", Ok(Some(7))),
        ("max\n", Ok(None)),
        ("-1\n", Ok(None)),
        ("99999999999999999999999\n", Ok(Some(u64::MAX))),
        ("", Err(Error::Absent)),
        ("\n", Err(Error::Absent)),
        ("512M\n", Err(Error::Garbled)),
        ("maximum\n", Err(Error::Garbled)),
        ("1 2\n", Err(Error::Garbled)),
    ] {
        assert_eq!(parse(text, values::limit), expected, "{text:?}");
    }
}

#[test]
fn half_a_number_is_no_value() {
    let mut input = Pieces { bytes: b"536870912\n", at: 0, piece: 3, fails_at: 3 };
    assert_eq!(
        Scanner::new(&mut input, &mut [0; 64]).parse(values::limit),
        Err(Error::Os(libc::ENODEV))
    );
}

#[test]
fn free_memory_is_not_taken_for_available() {
    let old_kernel = parse("MemTotal:  8 kB\nMemFree:  2 kB\nBuffers: 1 kB\n", values::host_memory);
    assert_eq!(old_kernel, Ok(HostMemory { total: 8192, free: 2048, available: None }));
    assert_eq!(parse("MemTotal: lots\n", values::host_memory), Err(Error::Garbled));
    assert_eq!(parse("MemTotal: 0 kB\n", values::host_memory), Err(Error::Garbled));
}

#[test]
fn the_first_piece_is_given_only_if_it_leaves_the_buffer_unfilled() {
    let has_piece = |text: &[u8], skips_line| {
        parse_split(text, usize::MAX, 8, |file| {
            if skips_line {
                file.skip_line();
            }
            Ok(file.first_piece().is_some())
        })
    };
    assert_eq!(has_piece(b"0::/ab\n", false), Ok(true));
    assert_eq!(has_piece(b"0::/abcd\n", false), Ok(false));
    assert_eq!(has_piece(b"0::/abcd\n", true), Ok(false));
}

#[test]
fn membership_prefers_the_v1_line_with_the_whole_name() {
    let found = |id, path: &str| Ok((id, path.as_bytes().to_vec()));
    for (text, expected) in [
        ("0::/two\n5:cpuset:/no\n4:cpuacct,cpu:/a:b c\n", found(4, "/a:b c")),
        ("1:name=cpu:/no\n0::/\n", found(0, "")),
        ("0::/two\n3:memory:/no\n", found(0, "/two")),
        ("0:cpu:/one\n", found(1, "/one")),
        ("2:cpu:relative\n", Err(Error::Garbled)),
        ("3:memory:/no\n", Err(Error::Absent)),
        ("nonsense\n", Err(Error::Garbled)),
        (&format!("0::/{}\n", "x".repeat(5000)), Err(Error::PathTooLong)),
        (&format!("0::/{}\n2:cpu:/a\n", "x".repeat(5000)), found(2, "/a")),
    ] {
        assert_eq!(parse(text, cpu_cgroup), expected, "{text:?}");
    }
}

#[test]
fn mountinfo_fields_are_decoded_and_may_be_empty() {
    let text = "1 0 0:1 / /a rw - tmpfs cgroup rw,cpu\n\
                2 1 0:2 /x\\134y /b\\040-\\040c ro,nosuid shared:1 master:2 - cgroup  rw,cpuacct,cpu\n\
                3 1 0:3 / /d rw - cgroup cpu rw,cpuset\n4 1\n";
    assert_eq!(parse(text, cpu_mounts), Ok(vec![(2, br"/x\y".to_vec(), b"/b - c".to_vec(), true)]));
}

/// Every parser's result, as text that can be compared.
fn parse_every_way(bytes: &[u8], piece: usize, buffer: usize) -> String {
    macro_rules! each {
        ($($parser:expr),*) => { format!("{:?}", ($(parse_split(bytes, piece, buffer, $parser)),*)) };
    }
    each!(
        values::limit,
        values::quota_and_period,
        values::host_memory,
        |file| values::lists_pid(file, 1),
        cpu_list::count,
        pressure::parse,
        cpu_cgroup,
        |file| cpu_mounts(file).and_then(|first| Ok((first, {
            file.rewind();
            cpu_mounts(file)?
        })))
    )
}

fn kernel_like_bytes() -> impl Strategy<Value = Vec<u8>> {
    let tokens = r"(?s-u)([0-9]{1,22}|[ :,/\n\\-]|max|cpu|0::/|1 2 0:3 / /|rw - cgroup x |some a=1.2 a=|MemTotal:| kB\n|.){0,40}";
    proptest::string::bytes_regex(tokens).unwrap()
}

fn as_list(cpus: &std::collections::BTreeSet<u32>) -> String {
    let cpus = Vec::from_iter(cpus);
    let runs = cpus.chunk_by(|a, b| **a + 1 == **b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",") + "\n"
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_bytes_parse_alike_however_they_arrive(bytes in kernel_like_bytes(), piece in 1..9usize, buffer in 1..40usize) {
        prop_assert_eq!(parse_every_way(&bytes, piece, buffer), parse_every_way(&bytes, usize::MAX, 4096));
    }

    #[test]
    fn cpu_lists_intersect_as_sets(
        left in prop::collection::btree_set(0..60u32, 1..40),
        right in prop::collection::btree_set(0..60u32, 1..40),
    ) {
        let common = parse(&as_list(&left), |a| parse(&as_list(&right), |b| cpu_list::count_common(a, b)));
        prop_assert_eq!(common, Ok(left.intersection(&right).count() as u64));
    }
}
