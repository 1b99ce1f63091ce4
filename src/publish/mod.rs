//! Plans what to post for a review, then sends it.
