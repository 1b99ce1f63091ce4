//! Sessions and memory, in SQLite.
