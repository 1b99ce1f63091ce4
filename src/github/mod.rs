//! Calls to the GitHub API.
