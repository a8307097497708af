//! `sslmode` and `sslrootcert`: each URL is given to Wardpost and to `psql`, and both must do what is expected.

use tokio::process::Command;

use super::SHARED;
use super::certificates::Subject;
use super::servers::{HOST, Postgres, are_installed};
use crate::support::{Project, with_timeout};

/// The name in the URLs. It is never looked up, since they give the address too.
const NAME: &str = "db.wardpost.test";

struct Fixture {
    postgres: Postgres,
    project: Project,
    /// In the file `ca`. The file `other` has an authority of the same name with another key.
    authority: Subject,
}

impl Fixture {
    async fn start() -> Option<Self> {
        let postgres = are_installed().then(Postgres::new)?.await;
        let (project, authority, other) =
            (Project::with(SHARED), Subject::authority("ca"), Subject::authority("ca"));
        project.write("ca", authority.version_3(&authority));
        project.write("other", other.version_3(&other));
        Some(Self { postgres, project, authority })
    }

    async fn serve(&mut self, server: &Subject, chain: &str) {
        self.postgres.restart_with(&[("cert.pem", chain), ("key.pem", &server.key.serialize_pem())]).await;
    }

    /// Each case is a mode, then perhaps a space and a file of roots; and whether it connects.
    async fn expect(&self, cases: &[(&str, bool)]) {
        for (case, connects) in cases {
            let settings = format!("hostaddr={HOST}&sslmode={}", case.replace(' ', "&sslrootcert="));
            let url = self.postgres.url_with(&settings).replacen(HOST, NAME, 1);
            let (mut ours, mut psql) = (self.project.command(&["audit", "list"]), Command::new("psql"));
            psql.args(["--no-psqlrc", "--command=SELECT 1", &url]).current_dir(self.project.folder());
            for command in [&mut psql, &mut ours] {
                command.env("STORE", &url).env("HOME", self.project.folder());
                let output = with_timeout(case, command.output()).await.unwrap();
                assert_eq!(
                    output.status.success(),
                    *connects,
                    "{case}: {:?}: {output:?}",
                    command.as_std().get_program()
                );
            }
        }
    }
}

#[tokio::test]
async fn a_version_1_certificate_is_accepted_and_verified() {
    let Some(mut fixture) = Fixture::start().await else { return };
    let server = Subject::new(NAME, &[]);
    fixture.project.write("itself", server.version_1(&server));
    fixture.serve(&server, &std::fs::read_to_string(fixture.project.path("itself")).unwrap()).await;
    let unverified = [("allow", true), ("prefer", true), ("require", true), ("disable", false)];
    fixture.expect(&unverified).await;
    fixture.expect(&[("verify-full itself", true), ("verify-ca ca", false), ("verify-full", false)]).await;

    let signed = [("verify-full ca", true), ("verify-ca other", false), ("require other", false)];
    fixture.serve(&server, &server.version_1(&fixture.authority)).await;
    fixture.expect(&signed).await;

    fixture
        .postgres
        .restart_with(&[("data/postgresql.auto.conf", "ssl_max_protocol_version = 'TLSv1.2'\n")])
        .await;
    fixture.expect(&[("require", true), ("verify-full ca", true)]).await;
}

#[tokio::test]
async fn only_an_authority_that_is_in_date_signs_a_version_1_certificate() {
    let Some(mut fixture) = Fixture::start().await else { return };
    let (server, mut expired) = (Subject::new(NAME, &[]), Subject::authority("expired"));
    expired.params.not_after = rcgen::date_time_ymd(2001, 1, 1);
    for (issuer, is_version_1, connects) in [
        (Subject::authority("intermediate"), false, true),
        (Subject::new("another server", &["another.test"]), false, false),
        (Subject::new("another server", &[]), true, false),
        (expired, false, false),
    ] {
        let sign = if is_version_1 { Subject::version_1 } else { Subject::version_3 };
        let chain = server.version_1(&issuer) + &sign(&issuer, &fixture.authority);
        fixture.serve(&server, &chain).await;
        fixture.expect(&[("verify-full ca", connects)]).await;
    }
}

#[tokio::test]
async fn only_verify_full_checks_the_name() {
    let Some(mut fixture) = Fixture::start().await else { return };
    for (server, is_named) in [
        (Subject::new("server", &[NAME]), true),
        (Subject::new("*.wardpost.test", &[]), true),
        (Subject::new("*.test", &[]), false),
        (Subject::new(NAME, &["elsewhere.test"]), false),
    ] {
        fixture.serve(&server, &server.version_3(&fixture.authority)).await;
        fixture.expect(&[("verify-full ca", is_named), ("verify-ca ca", true), ("require ca", true)]).await;
    }
    fixture.expect(&[("verify-ca other", false), ("verify-ca", false), ("verify-ca missing", false)]).await;

    let stranger = Subject::new("elsewhere.test", &[]);
    let certificate = stranger.version_3(&stranger);
    fixture.project.write("itself", &certificate);
    fixture.serve(&stranger, &certificate).await;
    fixture.expect(&[("verify-ca itself", true), ("verify-full itself", false), ("require", true)]).await;

    fixture.project.write(".postgresql/root.crt", fixture.authority.version_3(&fixture.authority));
    fixture.expect(&[("require", false)]).await;
    fixture.project.write(".postgresql/root.crt", &certificate);
    fixture.expect(&[("require", true), ("verify-ca", true)]).await;
}

#[tokio::test]
async fn only_allow_and_prefer_go_without_tls_when_it_is_refused() {
    let Some(mut fixture) = Fixture::start().await else { return };
    fixture.postgres.restart_with(&[("hba.conf", "hostnossl all all all password\n")]).await;
    let cases =
        [("disable", true), ("allow", true), ("prefer", true), ("prefer other", true), ("require", false)];
    fixture.expect(&cases).await;
}
