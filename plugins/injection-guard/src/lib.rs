//! Finds instructions aimed at an agent inside data.
