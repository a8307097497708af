//! The commands, as a person at a terminal meets them.

mod check;
mod init;
mod init_policies;
mod plugin;
mod scan;
mod serve;
mod wrap;

use crate::support::{Finished, Project};

/// Asserts that stderr has each of `phrases`.
#[track_caller]
fn assert_says(finished: &Finished, phrases: &[&str]) {
    for phrase in phrases {
        assert!(finished.stderr.contains(phrase), "no {phrase:?} in:\n{}", finished.stderr);
    }
}

#[tokio::test]
async fn help_is_data_and_wrong_usage_is_status_2() {
    let project = Project::new();
    assert!(project.run(&["--help"]).await.exits(0).stdout.contains("Exit status"));
    for arguments in [&[][..], &["chek"], &["wrap"], &["serve", "--listen", "nowhere"], &["plugin", "export"]]
    {
        assert_eq!(project.run(arguments).await.exits(2).stdout, "");
    }
}
