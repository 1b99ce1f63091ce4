//! A GitHub that enforces the rules of the real one.
