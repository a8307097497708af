//! Tells whether any process has committed to a SQLite store, with no lock and no system call.
//!
//! Every commit rewrites the header of the wal-index, in the `-shm` file that all processes map, before it returns.
//! `PRAGMA data_version` compares the same header, but takes a read lock to do so, and its value means something only
//! on one connection. The layout is part of SQLite's file format: <https://sqlite.org/walformat.html>.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use rusqlite::{OpenFlags, ffi};

use super::connect::{FILE, connect};
use super::handle::Handle;
use crate::error::{Error, Result};

/// SQLite maps the wal-index in regions of this size. The first starts with the header.
const REGION_BYTES: c_int = 32 << 10;

/// The header's 32-bit words, and the positions of those that are read here.
type Header = [AtomicU32; 12];
const FORMAT_WORD: usize = 0;
const COMMITS_WORD: usize = 2;
const CHECKSUM_WORDS: [usize; 2] = [10, 11];

/// The only format of the wal-index that SQLite has had.
const FORMAT: u32 = 3_007_000;

/// Identifies the database's contents at one moment. If two are equal, nothing was committed between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DataVersion {
    commits: u32,
    /// Tells two versions apart when recovery from a crash has started the count again.
    checksum: [u32; 2],
}

impl DataVersion {
    /// Whether exactly one commit lies between `earlier` and this.
    pub(crate) fn directly_follows(self, earlier: Self) -> bool {
        self.commits == earlier.commits.wrapping_add(1)
    }
}

/// A view of the header of a store's wal-index.
pub(crate) struct WalIndex {
    /// It lives only as long as the connection does, so it must not leave this type.
    header: &'static Header,
    /// Keeps the header mapped, and runs no statement. The mutex only makes it `Sync`.
    _connection: Mutex<Handle>,
}

impl WalIndex {
    /// The store in `folder` must be open for writing already.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let connection = Handle::new(connect(&path, OpenFlags::empty())?, &path, &Arc::default())?;
        // This fails unless the database is in WAL mode.
        connection.files()?;
        let header =
            map_header(&connection).filter(|header| header[FORMAT_WORD].load(Ordering::SeqCst) == FORMAT);
        let header = header.ok_or_else(|| Error::unavailable("its write-ahead log has no usable index"))?;
        Ok(Self { header, _connection: Mutex::new(connection) })
    }

    /// The version now. One that is read while a commit rewrites the header equals no later one, which is harmless.
    pub(crate) fn version(&self) -> DataVersion {
        let word = |index: usize| self.header[index].load(Ordering::SeqCst);
        DataVersion { commits: word(COMMITS_WORD), checksum: CHECKSUM_WORDS.map(word) }
    }
}

/// Asks SQLite for its own mapping. Opening the file again would not do: closing it would drop SQLite's locks.
#[expect(unsafe_code, reason = "rusqlite does not wrap a connection's file methods")]
fn map_header(connection: &Handle) -> Option<&'static Header> {
    let (mut file, mut region) = (ptr::null_mut::<ffi::sqlite3_file>(), ptr::null_mut::<c_void>());
    // SAFETY: the connection is open and used by no other thread, and `file` is its database file. The region is
    // page-aligned and larger than the header, and stays mapped until the connection closes or leaves WAL mode. Others
    // write to it, so it is read only through atomics.
    unsafe {
        let opcode = ffi::SQLITE_FCNTL_FILE_POINTER;
        let status =
            ffi::sqlite3_file_control(connection.handle(), c"main".as_ptr(), opcode, (&raw mut file).cast());
        if status != ffi::SQLITE_OK {
            return None;
        }
        let map = file.as_ref()?.pMethods.as_ref().filter(|methods| methods.iVersion >= 2)?.xShmMap?;
        if map(file, 0, REGION_BYTES, 0, &raw mut region) != ffi::SQLITE_OK {
            return None;
        }
        region.cast::<Header>().as_ref()
    }
}
