//! Crisis response, from reports to a plan.

mod counts;
mod dispatch;
mod extract;
mod files;
mod places;
mod scenario;
mod solve;
mod sources;
mod tools;
mod trucks;
