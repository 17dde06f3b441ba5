//! The part of mountinfo that goes into a capture.

use crate::target::{Contents, Mount};
use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The cgroup mounts that were looked into or are under `/sys`, and the mounts that could cover one
/// of those or a file that lxcfs replaces. The others name the host's volumes, users and containers.
pub fn related(mountinfo: &[u8], looked_at: &Contents) -> Vec<Vec<u8>> {
    let mounts: Vec<_> = Mount::list(mountinfo).collect();
    let is_used = |point: &&Path| {
        let directory = point.join("");
        let prefix = &directory.as_os_str().as_bytes()[1..];
        let next = looked_at.range(prefix.to_vec()..).next();
        point.starts_with("/sys") || next.is_some_and(|(path, _)| path.starts_with(prefix))
    };
    let cgroup_points = mounts.iter().filter(|mount| mount.is_cgroup()).map(|mount| &*mount.point);
    let used: Vec<_> = cgroup_points.filter(is_used).collect();
    let mut places: HashSet<_> = used.iter().flat_map(|point| point.ancestors()).collect();
    places.extend(["/", "/proc/meminfo", "/sys/devices/system/cpu/online"].map(Path::new));
    mounts.iter().filter(|mount| places.contains(&*mount.point)).map(bare_line).collect()
}

/// The mount's line without its source, and without options that have a value, such as a path or a
/// security label. A mount that is no cgroup keeps only its mount point and type.
fn bare_line(mount: &Mount) -> Vec<u8> {
    let flags = |options: &[u8]| {
        // A label in quotes may hold commas.
        let unquoted = options.split(|&byte| byte == b'"').step_by(2).collect::<Vec<_>>().concat();
        let each = unquoted.split(|&byte| byte == b',');
        each.filter(|option| !option.contains(&b'=')).collect::<Vec<_>>().join(&b',')
    };
    let (root, options, super_options) = match mount.is_cgroup() {
        true => (escaped(&mount.root), flags(&mount.options), flags(&mount.super_options)),
        false => (b"/".into(), b"rw".into(), b"rw".into()),
    };
    let (ids, point) = (format!("{} {}", mount.id, mount.parent), escaped(&mount.point));
    let (device, kind) = (&mount.device, &mount.kind);
    [ids.as_bytes(), device, &root, &point, &options, b"-", kind, b"none", &super_options]
        .join(&b' ')
}

/// Escapes a path as the kernel does in mountinfo.
fn escaped(path: &Path) -> Vec<u8> {
    let spell = |&byte: &u8| match byte {
        b' ' | b'\t' | b'\n' | b'\\' => format!("\\{byte:03o}").into_bytes(),
        _ => vec![byte],
    };
    path.as_os_str().as_bytes().iter().flat_map(spell).collect()
}
