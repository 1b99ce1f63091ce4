//! Getting missing objects from `origin`.
