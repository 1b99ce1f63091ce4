//! Bytes to definitions, imports and calls.

/// Whether `path` is source code in a language that is parsed.
pub(crate) fn is_source(path: &str) -> bool {
    path.ends_with(".py")
}

pub(crate) fn is_doc(path: &str) -> bool {
    path.ends_with(".md") || path.ends_with(".rst")
}

pub(crate) fn is_test(path: &str) -> bool {
    path.contains("test")
}

/// NOT BUILT YET.
pub(crate) fn parses(_path: &str, _text: &str) -> bool {
    true
}
