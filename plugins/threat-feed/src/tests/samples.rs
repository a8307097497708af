//! Files that other tools wrote.

use std::fs;
use std::path::{Path, PathBuf};

use wardpost_sdk::json;

use super::{feeds, load};

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/intel")
}

#[test]
#[ignore = "reads ../shared/data/intel"]
fn shared_data_loads() {
    for folder in ["stix", "misp", "synthetic/misp_feed"] {
        for file in fs::read_dir(samples().join(folder)).unwrap() {
            load(json!({}), fs::read(file.unwrap().path()).unwrap()).unwrap();
        }
    }
}

#[test]
#[ignore = "reads ../shared/data/intel"]
fn shared_data_means_what_it_says() {
    let sample = |name| feeds(&fs::read_to_string(samples().join(name)).unwrap());
    sample("synthetic/domains.txt").separates(
        &[
            "one.example",
            "two.example",
            "https://three.example/path",
            "x.four.example",
            "five.example",
            "bücher.example",
        ],
        &["three.example"],
    );
    sample("synthetic/hosts.txt").separates(
        &["one.example", "three.example"],
        &["localhost", "127.0.0.1", "0.0.0.0", "255.255.255.255"],
    );
    sample("synthetic/urlhaus_style.csv").separates(
        &["http://bad.example/a,b", "http://192.0.2.9:8080/x"],
        &["bad.example", "https://feed.example/url/1/"],
    );
    sample("synthetic/stix_lifecycle.json").separates(
        &["b.example", "d.example", "http://e.example/it's"],
        &["withdrawn.example", "expired.example"],
    );
    sample("synthetic/misp_feed/00000000-0000-4000-8000-000000000001.json")
        .separates(&["fake-relief.example", "aid.example", "192.0.2.7"], &["context-only.example"]);
    sample("stix/misp_export_stix21.json").separates(&["circl.lu"], &["149.13.33.14"]);
    sample("misp/rest_response_events.json").separates(&["circl.lu"], &["AS174"]);
    sample("misp/event_with_objects.json").separates(&["https://www.circl.lu"], &["circl.lu"]);
    sample("misp/event_deleted_attribute.json").separates(&[], &["bar.exe"]);
}
