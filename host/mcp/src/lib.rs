//! MCP framing, transports and upstream connections for Wardpost.
