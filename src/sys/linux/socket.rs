//! A client's Unix socket. rustix has these calls, but their feature adds 7 MB of bindings to the
//! source that a VM vendors.

use super::{KeepErrno, retry, system_call};
use crate::base::Result;
use core::ffi::CStr;
use rustix::fd::{AsRawFd, FromRawFd, OwnedFd};
use rustix::io::Errno;

/// Connects a stream that never blocks, and sends `request`.
pub fn connect(path: &CStr, request: &[u8]) -> Result<OwnedFd> {
    let _errno = KeepErrno::save();
    let mut address = libc::sockaddr_un { sun_family: libc::AF_UNIX as _, sun_path: [0; 108] };
    let name = address.sun_path.get_mut(..path.count_bytes()).ok_or(Errno::NAMETOOLONG)?;
    name.copy_from_slice(bytemuck::must_cast_slice(path.to_bytes()));

    let kind = libc::SOCK_STREAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: the new descriptor is ours alone, and the kernel reads only the sizes that it is given.
    unsafe {
        let number = system_call(libc::SYS_socket, [libc::AF_UNIX as _, kind as _, 0, 0])?;
        let socket = OwnedFd::from_raw_fd(number as _);
        let number = socket.as_raw_fd() as usize;
        system_call(
            libc::SYS_connect,
            [number, &raw const address as _, size_of_val(&address), 0],
        )?;
        if !request.is_empty() {
            let message = [number, request.as_ptr() as _, request.len(), libc::MSG_NOSIGNAL as _];
            retry(|| system_call(libc::SYS_sendto, message))?;
        }
        Ok(socket)
    }
}
