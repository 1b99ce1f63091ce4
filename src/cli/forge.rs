//! Targets that come from GitHub, and posting to it.
