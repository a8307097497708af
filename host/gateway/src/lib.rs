//! Wardpost's pipeline and its front doors.
