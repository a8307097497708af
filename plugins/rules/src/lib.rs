//! Declarative rules over agents, tools, arguments and paths.
