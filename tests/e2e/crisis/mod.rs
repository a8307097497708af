//! Crisis response, from reports to a plan.

mod dispatch;
mod extract;
mod files;
mod scenario;
mod solve;
mod sources;
mod tools;
mod trucks;
