use super::{file_paths, web_paths};

fn paths(uri: &str) -> Vec<String> {
    file_paths(uri).unwrap().collect()
}

#[test]
fn a_plain_uri_has_one_reading_and_other_text_has_none() {
    assert_eq!(paths("FILE:///a/b"), ["/a/b"]);
    assert_eq!(web_paths("/a/b").collect::<Vec<_>>(), ["/a/b"]);
    assert!(["/a", "file", "files:///a", "a file:///a", "é"].iter().all(|text| file_paths(text).is_none()));
}

#[test]
fn prose_leads_nowhere() {
    for text in ["File: not found... see ~/a", "file: ~/a? 100% sure", "file:\n- a\n- ~/b"] {
        assert_eq!(paths(text), [""; 0], "{text}");
    }
}

/// The paths are what Node.js gives.
#[test]
fn the_last_reading_is_the_standard_one() {
    for (uri, path) in [
        ("file:///a//../b", "/a/b"),
        ("file:///c:/../b", "/c:/b"),
        ("file:///a/c:/../b", "/a/b"),
        ("file://c|/x", "/c:/x"),
        (r"file:\\host\a\b?c", "/a/b"),
        ("file:a/b", "/a/b"),
        (" fi\tle:///a/%2e%2E/b", "/b"),
        ("file:///a/x%2fy/../%62", "/a/b"),
        ("file: /../a", "/a"),
        ("file:///a/%2e/../b", "/b"),
    ] {
        assert_eq!(paths(uri).last().unwrap(), path, "{uri}");
    }
}

#[test]
fn other_tools_have_their_readings() {
    for (uri, path) in [
        (r"file:///a/x\y//../../b", "/a/b"),
        ("file:///a/%2e%2e//../../b", "/a/b"),
        (r"file:///a/x\y//%2e%2e/../b", "/a/b"),
        ("file:///c:/../a//../b", "/a/b"),
        ("file:///a/c:/../b", "/a/c:/b"),
        ("file://a/b", "a/b"),
        ("file://a/b", "//a/b"),
        ("file://a?b", "a"),
        ("file://c:/a", "/a"),
        ("file:///a/.\t./../b?c", "/a/.\t./../b"),
        ("file://localhost/a?/../%62", "/a?/../b"),
        ("file:///a%20b", "/a%20b"),
    ] {
        assert!(paths(uri).contains(&path.to_owned()), "{uri} is only {:?}", paths(uri));
    }
}
