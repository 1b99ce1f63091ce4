//! Finds code by name, words and meaning.
