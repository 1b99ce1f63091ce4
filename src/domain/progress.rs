//! How lower layers tell the user what is going on without printing.

pub(crate) trait Progress: Send + Sync {
    /// Starts a piece of work of `total` items. It ends when the value is dropped.
    fn task(&self, label: &str, total: u64) -> Box<dyn Task>;
    fn note(&self, message: &str);
    /// The same message is shown only once.
    fn warn(&self, message: &str);
}

pub(crate) trait Task: Send + Sync {
    fn advance(&self, items: u64);
}
