//! Every statement, in SQL that both engines share.

mod agents;
mod approvals;
mod chains;
mod credentials;
mod exceptions;
mod generations;
mod ledger;
mod multi_row;
mod pins;
mod presence;
mod pruning;
mod records;
mod rollup;
mod runs;
mod search;
mod secrets;
mod signing_keys;
