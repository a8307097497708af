//! `doctor` on a store in PostgreSQL.

use super::servers::{self, Postgres};
use super::{MASTER_KEY, SHARED};
use crate::doctor::{assert_line, doctor};
use crate::install::at_home;
use crate::support::Project;

#[tokio::test]
async fn doctor_creates_no_tables_and_names_a_wrong_key_and_a_read_only_database() {
    let Some(postgres) = servers::are_installed().then(Postgres::new) else { return };
    let postgres = postgres.await;
    let project = at_home(Project::with(&format!("{SHARED}listen = \"127.0.0.1:0\"\n")))
        .with_variable("STORE", &postgres.url())
        .with_variable("WARDPOST_MASTER_KEY", MASTER_KEY);
    for _ in 0..2 {
        assert_line(&doctor(&project, 0).await, "ok store:", &["is not made yet"]);
    }
    project.run(&["keys", "rotate"]).await.exits(0);
    assert_line(&doctor(&project, 0).await, "ok store:", &["is writable"]);

    let project = project.with_variable("WARDPOST_MASTER_KEY", &"0".repeat(64));
    assert_line(&doctor(&project, 1).await, "FAILED master key:", &["the signing key"]);
    let separator = if postgres.url().contains('?') { '&' } else { '?' };
    let read_only = format!("{}{separator}options=-c%20default_transaction_read_only%3Don", postgres.url());
    assert_line(
        &doctor(&project.with_variable("STORE", &read_only), 1).await,
        "FAILED store:",
        &["read-only"],
    );
}
