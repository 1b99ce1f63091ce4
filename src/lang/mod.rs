//! Bytes to definitions, imports and calls.

/// Whether `path` is source code in a language that is parsed.
pub(crate) fn is_source(path: &str) -> bool {
    path.ends_with(".py")
}
