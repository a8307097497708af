//! Wherever the standard library or a URL parser takes a path to be, that is one of the SDK's readings.

#![no_main]

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;
use url::Url;
use wardpost_sdk::path::{Folder, Location, fold_case};
use wardpost_sdk::uri::{file_paths, web_paths};

const BASE: &str = "/work/private";

fn walked(path: &Path) -> PathBuf {
    let mut walked = PathBuf::new();
    for component in Path::new(BASE).join(path).components() {
        match component {
            Component::ParentDir => drop(walked.pop()),
            other => walked.push(other),
        }
    }
    walked
}

/// The `url` crate departs from the standard when a tab or a line break stands beside a leading drive letter.
fn file_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "file")?;
    let has_drive = matches!(url.path().as_bytes(), [b'/', _, b':' | b'|', ..]);
    if has_drive { Url::parse(&text.replace(['\t', '\r', '\n'], "")).ok() } else { Some(url) }
}

/// Nor does it always write the drive `c|` as `c:`.
fn has(paths: &[String], url: &Url) -> bool {
    let place = |path: &str| walked(Path::new(&path.replace('|', ":")));
    paths.iter().any(|path| place(path) == place(&percent_decode_str(url.path()).decode_utf8_lossy()))
}

fn check_uri(text: &str) {
    if let Some(url) = &file_url(text) {
        let paths: Vec<String> = file_paths(text).into_iter().flatten().collect();
        let is_prose =
            text.split_once(':').is_some_and(|(_, rest)| {
                rest.starts_with(char::is_whitespace)
                    && !rest.trim_start_matches(['\t', '\r', '\n']).starts_with('/')
            }) && url.path().split('/').find(|name| !name.is_empty()).is_some_and(|name| {
                percent_decode_str(name).decode_utf8_lossy().contains(char::is_whitespace)
            });
        assert!(has(&paths, url) || is_prose, "{text:?} is {url}, and not only {paths:?}");
    }
    let (path, on_web) = (format!("/{text}"), Url::parse(&format!("http://a.example/{text}")));
    if let Ok(url) = &on_web
        && !text.contains(|character| character <= ' ' || "?#\\:|".contains(character))
    {
        let paths: Vec<String> = web_paths(&path).collect();
        assert!(has(&paths, url), "{path:?} is {url}, and not only {paths:?}");
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    check_uri(text);
    for respelled in [text.to_uppercase(), text.to_lowercase(), text.nfc().collect(), text.nfd().collect()] {
        assert_eq!(fold_case(&respelled), fold_case(text), "{respelled:?} and {text:?}");
    }

    let base = [Folder::new(BASE, None).unwrap()];
    let location = Location::new(text, Some(&base[0]));
    let Some(readings) = location.readings() else {
        return assert!(location.may_be_under(&base) && !location.is_surely_under(&base));
    };
    let is_inside = |reading: &String| Path::new(reading).starts_with(BASE);
    assert_eq!(location.is_surely_under(&base), readings.iter().all(is_inside));
    assert!(location.may_be_under(&base) || !readings.iter().any(is_inside));
    for reading in readings {
        assert_eq!(walked(Path::new(reading)).as_os_str(), reading.as_str());
    }

    let is_read = |path: &Path| readings.iter().any(|reading| Path::new(reading) == walked(path));
    if !text.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:")) {
        assert!(is_read(Path::new(text)), "{text:?} is not only {readings:?}");
    }
    if let Some(url) = file_url(text) {
        let path = url.to_file_path().expect("a remote URI could be anywhere");
        assert!(is_read(&path), "{text:?} is {path:?}, and not only {readings:?}");
    }
});
