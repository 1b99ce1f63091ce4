//! One model request, to any provider.
