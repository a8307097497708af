//! The host's checks and the bundled components, against each other and against brute force.

mod brute_force;
mod checks;
mod properties;
mod trucks;
