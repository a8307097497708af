//! The last good copy of each feed, in the state folder. A file is one line of JSON, and then the feed's bytes.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;
use wardpost_model::config::Feed;
use wardpost_model::{HashedFile, sha256_hex};

use crate::version::FeedVersion;

const VERSION: u32 = 1;

/// More than a label with any real `ETag`.
const HEADER_BYTES: u64 = 16 << 10;

/// How long a copy outlives its subscription, so that a rollback still finds it.
const GRACE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    /// The name of the feed that it is a copy of. A shared download has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    time: Timestamp,
    etag: Option<String>,
    sha256: String,
}

/// One configuration's copies. Each has its own, because a copy that passes the cases of one may fail another's.
pub struct FeedCache {
    folder: PathBuf,
    /// Has what all configurations share: the last download of each feed, and its schedule.
    downloads: PathBuf,
    owner: String,
}

/// 128 bits tell names apart, and keep a key in a URL out of the file's name.
fn digest(text: &str) -> String {
    sha256_hex(text).chars().take(32).collect()
}

impl FeedCache {
    /// The cache of the configuration at this path.
    pub fn new(state_folder: &Path, configuration: &Path) -> Self {
        Self {
            folder: state_folder.join("feeds"),
            downloads: state_folder.join("downloads"),
            owner: digest(&configuration.to_string_lossy()),
        }
    }

    pub(crate) fn place(&self, plugin: &str, feed: &Feed) -> PathBuf {
        self.folder.join(format!("{}-{}-{}", self.owner, digest(plugin), digest(&feed.url)))
    }

    /// Other headers, such as a corrected key, may get another answer.
    pub(crate) fn download_place(&self, feed: &Feed) -> PathBuf {
        self.downloads.join(digest(&serde_json::json!([feed.url, feed.headers]).to_string()))
    }

    /// The newest copy that any configuration has of this feed.
    pub(crate) fn any_place(&self, feed: &Feed) -> Option<PathBuf> {
        let url = digest(&feed.url);
        files(&self.folder, |name| name.ends_with(&url)).max().map(|(_, path)| path)
    }

    /// The newest copy that this configuration has of a feed of this name, from whatever URL.
    pub(crate) fn last_place(&self, plugin: &str, feed: &Feed) -> Option<PathBuf> {
        let start = format!("{}-{}-", self.owner, digest(plugin));
        let copies = files(&self.folder, |name| name.starts_with(&start));
        copies.filter(|(_, path)| feed_name(path).as_ref() == Some(&feed.name)).max().map(|(_, path)| path)
    }

    /// Removes old downloads, and the old copies of this configuration that are not `in_use`.
    pub(crate) fn tidy(&self, in_use: &[&Path]) {
        let copies = files(&self.folder, |name| name.starts_with(&self.owner));
        for (modified, path) in copies.chain(files(&self.downloads, |_| true)) {
            if !in_use.contains(&path.as_path()) && modified.elapsed().is_ok_and(|age| age > GRACE) {
                let _ = fs::remove_file(path);
            }
        }
    }
}

fn files(folder: &Path, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = (SystemTime, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| wanted(&entry.file_name().to_string_lossy()))
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
}

fn feed_name(place: &Path) -> Option<String> {
    let line = BufReader::new(fs::File::open(place).ok()?.take(HEADER_BYTES)).lines().next()?.ok()?;
    serde_json::from_str::<Header>(&line).ok()?.name
}

pub(crate) async fn read(place: PathBuf) -> io::Result<FeedVersion> {
    spawn_blocking(move || {
        let damaged = || io::Error::other("it is damaged, or from a newer Wardpost");
        let bytes = fs::read(place)?;
        let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
        let header: Header =
            serde_json::from_slice(parts.next().unwrap_or_default()).map_err(|_| damaged())?;
        let file = HashedFile::new(parts.next().unwrap_or_default());
        if header.version != VERSION || header.sha256 != file.sha256 {
            return Err(damaged());
        }
        Ok(FeedVersion { file, etag: header.etag, time: header.time })
    })
    .await?
}

/// Replaces the copy in one step, so that other gateways read the old one or the new.
pub(crate) async fn write(
    place: PathBuf,
    name: Option<String>,
    FeedVersion { file, etag, time }: FeedVersion,
) -> io::Result<()> {
    spawn_blocking(move || {
        let folder = place.parent().unwrap_or(&place);
        fs::create_dir_all(folder)?;
        // Named after the copy, a draft that a crash leaves behind is tidied like one.
        let mut draft = NamedTempFile::with_prefix_in(place.file_name().unwrap_or_default(), folder)?;
        let header =
            serde_json::to_string(&Header { version: VERSION, name, time, etag, sha256: file.sha256 })?;
        writeln!(draft, "{header}")?;
        draft.write_all(&file.contents)?;
        draft.as_file().sync_all()?;
        draft.persist(&place)?;
        Ok(())
    })
    .await?
}
