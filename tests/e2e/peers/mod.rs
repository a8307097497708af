//! Tests with other people's software at both ends: the official clients, servers and conformance suite.

/// Makes one test for each client and frontend out of `async fn story(sdk: Sdk, frontend: Frontend)`.
macro_rules! with_every_client_and_door {
    ($story:ident) => {
        with_every_client_and_door!($story:
            python_wrap Python Wrap, python_direct Python Direct, python_merged Python Merged,
            typescript1_wrap TypeScript1 Wrap, typescript1_direct TypeScript1 Direct, typescript1_merged TypeScript1 Merged,
            typescript2_wrap TypeScript2 Wrap, typescript2_direct TypeScript2 Direct, typescript2_merged TypeScript2 Merged);
    };
    ($story:ident: $($name:ident $sdk:ident $frontend:ident),+) => {
        mod $story {$(
            #[tokio::test]
            async fn $name() {
                super::$story(super::Sdk::$sdk, super::Frontend::$frontend).await;
            }
        )+}
    };
}

mod agent;
mod approvals;
mod conformance;
pub(crate) mod dashboard;
mod everything;
mod filesystem;
mod git;
pub(crate) mod installed;
mod policies;
mod ready_policies;
mod redaction;
mod sign_in;
mod worker;
