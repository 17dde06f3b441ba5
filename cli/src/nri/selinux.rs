//! Letting containers load a file under SELinux.

use crate::container::os_error;
use rustix::fs::{XattrFlags, getxattr, setxattr};
use std::ffi::CStr;
use std::io;
use std::path::Path;

const ATTRIBUTE: &CStr = c"security.selinux";

/// Every container may read and run such a file, and none may write it.
const SHARED: &CStr = c"system_u:object_r:container_ro_file_t:s0";

/// Gives the file that label. A file without a label is on a node without SELinux, and is left alone.
pub fn share(file: &Path) -> io::Result<()> {
    let (path, shared) = (file.as_os_str().as_encoded_bytes(), SHARED.to_bytes_with_nul());
    let mut label = [0u8; 4096];
    if getxattr(path, ATTRIBUTE, &mut label).unwrap_or(0) == 0 || label.starts_with(shared) {
        return Ok(());
    }
    setxattr(path, ATTRIBUTE, shared, XattrFlags::empty()).map_err(os_error)
}
