//! Loads, limits and pools Wardpost's WebAssembly plugins.
