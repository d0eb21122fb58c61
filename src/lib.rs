//! Finds, repairs and verifies private-window leaks in browser extensions.
