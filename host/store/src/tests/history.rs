//! Generations and rollbacks: what one process writes, another finds.

use jiff::Timestamp;
use wardpost_model::sha256_hex;

use super::*;
use crate::NewGeneration;

fn generation(bytes: &[u8], rollback: Option<Timestamp>) -> NewGeneration {
    let files = [("/etc/a.toml".into(), Some(sha256_hex(bytes)))].into();
    NewGeneration {
        files,
        contents: [(sha256_hex(bytes), bytes.into())].into(),
        rollback,
        reinstated: Vec::new(),
    }
}

async fn a_rollback_keeps_its_target_and_its_files(site: Site) {
    let (one, other) = (site.store().await.history("/etc/a.toml"), site.store().await.history("/etc/a.toml"));
    let large = vec![0; 600_000];
    let to = one.save_generation(generation(&large, None), None).await.unwrap().unwrap();
    let from = one.save_generation(generation(b"bad", None), Some(to)).await.unwrap().unwrap();
    assert!(other.roll_back(from, to).await.unwrap());
    assert!(!one.roll_back(from, to).await.unwrap(), "it was rolled back already");
    assert_eq!(one.save_generation(generation(b"overtaken", None), Some(from)).await.unwrap(), None);

    let ordered = one.rollback().await.unwrap().unwrap();
    let mut latest = Some(to);
    for number in 0..6 {
        site.run("UPDATE file_pieces SET time = 0").await;
        latest = one.save_generation(generation(&[number], Some(ordered.time)), latest).await.unwrap();
    }
    assert_eq!(other.generations().await.unwrap().len(), 5);
    assert_eq!(other.rollback().await.unwrap().unwrap().withdrawn, [generation(b"bad", None).files]);
    assert!(*other.contents(ordered.to.files).await.unwrap()[&sha256_hex(&large)] == *large);
    assert_eq!(other.file(sha256_hex(b"bad")).await.unwrap().as_deref(), Some(&b"bad"[..]));
    assert_eq!(other.file(sha256_hex([0])).await.unwrap(), None);

    one.save_generation(generation(b"bad", Some(ordered.time)), latest).await.unwrap();
    assert!(other.rollback().await.unwrap().unwrap().withdrawn.is_empty());
}

async fn catching_up_adds_no_generation_and_going_back_adds_one(site: Site) {
    let history = site.store().await.history("/etc/a.toml");
    let save_generation =
        async |bytes: &[u8], after| history.save_generation(generation(bytes, None), after).await.unwrap();
    let first = save_generation(b"1", None).await;
    let second = save_generation(b"2", first).await;
    assert_eq!([save_generation(b"1", None).await, save_generation(b"2", first).await], [first, second]);
    assert_ne!(save_generation(b"1", second).await, first);
    assert_eq!(history.generations().await.unwrap().len(), 3);
}

on_both_engines!(
    a_rollback_keeps_its_target_and_its_files,
    catching_up_adds_no_generation_and_going_back_adds_one
);
