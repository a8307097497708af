//! Wardpost's audit log and shared state.
