//! Unpacks the zipped and gzipped files of a threat feed plugin, whether they are local or downloaded.

use std::error::Error;
use std::io::{Cursor, Read};

use flate2::read::MultiGzDecoder;
use wardpost_runtime::{Component, DataFile, Interface, Setup};
use zip::ZipArchive;

use crate::error::MAX_BYTES;

/// A MISP feed has a file for each event, and the largest public ones have a few thousand.
const MAX_MEMBERS: usize = 20_000;

/// What archives hold beside a feed, by the start of a file's or folder's name in lower case.
const NO_FEEDS: [&str; 6] = [".", "__macosx", "readme", "license", "licence", "copying"];

const ZIP: &[u8] = b"PK\x03\x04";
const GZIP: &[u8] = b"\x1f\x8b";

fn is_packed(file: &DataFile) -> bool {
    file.contents.starts_with(ZIP) || file.contents.starts_with(GZIP)
}

/// `setup` with the members of each archive in its place, all under its name. Other plugins get their files as they are.
pub async fn unpack(component: &Component, mut setup: Setup) -> Result<Setup, String> {
    if !component.interfaces().contains(&Interface::ThreatFeed) || !setup.files.iter().any(is_packed) {
        return Ok(setup);
    }
    let unpacking = tokio::task::spawn_blocking(move || -> Result<Setup, String> {
        for file in std::mem::take(&mut setup.files) {
            if !is_packed(&file) {
                setup.files.push(file);
                continue;
            }
            let members = members(&file.contents, MAX_BYTES)
                .map_err(|cause| format!("feed `{}` cannot be unpacked: {cause}", file.name))?;
            let named = |contents: Vec<u8>| DataFile { name: file.name.clone(), contents: contents.into() };
            setup.files.extend(members.into_iter().map(named));
        }
        Ok(setup)
    });
    unpacking.await.map_err(|error| error.to_string())?
}

/// They take at most `most_bytes` together, whatever sizes the archive states.
fn members(archive: &[u8], most_bytes: usize) -> Result<Vec<Vec<u8>>, Box<dyn Error>> {
    let mut left = most_bytes;
    let mut read = |member: &mut dyn Read| -> Result<Vec<u8>, Box<dyn Error>> {
        let mut contents = Vec::new();
        member.take(left as u64 + 1).read_to_end(&mut contents)?;
        left = left
            .checked_sub(contents.len())
            .ok_or_else(|| format!("it holds more than {} MiB", most_bytes >> 20))?;
        Ok(contents)
    };
    if archive.starts_with(GZIP) {
        return Ok(vec![read(&mut MultiGzDecoder::new(archive))?]);
    }
    let (mut zip, mut members) = (ZipArchive::new(Cursor::new(archive))?, Vec::new());
    if zip.len() > MAX_MEMBERS {
        return Err(format!("it holds more than {MAX_MEMBERS} files").into());
    }
    for index in 0..zip.len() {
        let mut member = zip.by_index(index)?;
        let path = String::from_utf8_lossy(member.name_raw()).to_lowercase();
        let is_beside = |name: &str| name != "." && NO_FEEDS.iter().any(|start| name.starts_with(start));
        if member.is_file() && !path.split('/').any(is_beside) {
            members.push(read(&mut member)?);
        }
    }
    if members.is_empty() { Err("it holds no feed".into()) } else { Ok(members) }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    #[test]
    fn the_limit_counts_what_comes_out_of_all_members() {
        let half = vec![b'a'; 1 << 19];
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        for name in ["one", "two", "three"] {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(&half).unwrap();
            gzip.write_all(&half).unwrap();
        }
        for archive in [zip.finish().unwrap().into_inner(), gzip.finish().unwrap()] {
            assert_eq!(members(&archive, 3 << 19).unwrap().concat().len(), 3 << 19);
            assert_eq!(members(&archive, 1 << 20).unwrap_err().to_string(), "it holds more than 1 MiB");
            assert!(members(&archive[..archive.len() / 2], MAX_BYTES).is_err());
        }
    }
}
