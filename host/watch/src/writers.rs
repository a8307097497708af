//! Asks Linux whether any process has a file open for writing.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use libc::c_int;

use crate::times::age;

/// From `asm-generic/fcntl.h`. The `libc` crate lacks it.
const F_SETSIG: c_int = 10;

/// NFS, CIFS and SMB2, which also refuse a lease when their server has given them none.
const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xFF53_4D42, 0xFE53_4D42];

/// Searching `/proc` takes milliseconds, which a hook must not spend on a file that has been unchanged for this long.
const MAX_SEARCHED_AGE: Duration = Duration::from_secs(60);

/// Whether a process has the file open for writing, or None if that cannot be told. `file` is the one at `path`, open
/// for reading only.
pub(crate) fn has_writer(path: &Path, file: &File) -> Option<bool> {
    by_lease(file)
        .or_else(|| (age(&file.metadata().ok()?) < MAX_SEARCHED_AGE && is_in_proc(path)).then_some(true))
}

/// A read lease is refused while there is a writer. Only the file's owner may ask for one, or a holder of `CAP_LEASE`.
fn by_lease(file: &File) -> Option<bool> {
    // A writer that comes during the lease raises a signal. SIGIO would end this process, and SIGURG is ignored.
    fcntl(file, F_SETSIG, libc::SIGURG).ok()?;
    match fcntl(file, libc::F_SETLEASE, libc::F_RDLCK) {
        Ok(()) => fcntl(file, libc::F_SETLEASE, libc::F_UNLCK).ok().map(|()| false),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            let kind = rustix::fs::fstatfs(file).ok()?.f_type;
            (!NETWORK_FILE_SYSTEMS.contains(&(kind as u32))).then_some(true)
        }
        Err(_) => None,
    }
}

#[expect(unsafe_code, reason = "no kept crate wraps leases")]
fn fcntl(file: &File, command: c_int, argument: c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open while `file` is borrowed, and these commands take an integer and no pointer.
    let result = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Looks among the processes that this user may inspect. A descriptor's link is writable if the descriptor is.
fn is_in_proc(path: &Path) -> bool {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    entries("/proc".as_ref()).flat_map(|process| entries(&process.path().join("fd"))).any(|descriptor| {
        fs::read_link(descriptor.path()).is_ok_and(|target| target == path)
            && descriptor.metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_and_proc_both_see_a_writer_and_neither_a_reader() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap().join("file");
        let (writer, reader) = (File::create(&path).unwrap(), File::open(&path).unwrap());
        assert_eq!((by_lease(&reader), is_in_proc(&path)), (Some(true), true));
        drop(writer);
        assert_eq!((by_lease(&reader), is_in_proc(&path)), (Some(false), false));
    }
}
