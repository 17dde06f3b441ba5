//! The part of mountinfo that goes into a capture.

use super::redact::lines;
use crate::target::{Contents, Mount};
use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The cgroup mounts that were looked into or are under `/sys`, and the mounts that could cover one
/// of those or a file that lxcfs replaces. The others name the host's volumes, users and containers.
pub fn related(mountinfo: &[u8], looked_at: &Contents) -> Vec<Vec<u8>> {
    let mounts: Vec<_> = lines(mountinfo).filter_map(Mount::parse).collect();
    let is_used = |point: &PathBuf| {
        let directory = point.join("");
        let prefix = &directory.as_os_str().as_bytes()[1..];
        let next = looked_at.range(prefix.to_vec()..).next();
        point.starts_with("/sys") || next.is_some_and(|(path, _)| path.starts_with(prefix))
    };
    let cgroup_points = mounts.iter().filter(|mount| mount.is_cgroup()).map(Mount::point_path);
    let used: Vec<_> = cgroup_points.filter(is_used).collect();
    let mut places: HashSet<_> = used.iter().flat_map(|point| point.ancestors()).collect();
    places.extend(["/", "/proc/meminfo", "/sys/devices/system/cpu/online"].map(Path::new));
    mounts.iter().filter(|mount| places.contains(&*mount.point_path())).map(bare_line).collect()
}

/// Without the source, and without options that have a value, such as a path or a security label.
/// Of a mount that is no cgroup only the place and the type remain.
fn bare_line(mount: &Mount) -> Vec<u8> {
    let flags = |options: &[u8]| {
        // A label in quotes may hold commas.
        let unquoted = options.split(|&byte| byte == b'"').step_by(2).collect::<Vec<_>>().concat();
        let each = unquoted.split(|&byte| byte == b',');
        each.filter(|option| !option.contains(&b'=')).collect::<Vec<_>>().join(&b',')
    };
    let (root, options, super_options) = match mount.is_cgroup() {
        true => (mount.root, flags(mount.options), flags(mount.super_options)),
        false => (&b"/"[..], b"rw".into(), b"rw".into()),
    };
    let [id, parent, device] = mount.numbers;
    [id, parent, device, root, mount.point, &options, b"-", mount.kind, b"none", &super_options]
        .join(&b' ')
}
