//! The Model Context Protocol, over standard input and output. Only this module knows the SDK.

mod client;
mod server;

pub(crate) use client::borrow_tools;
pub(crate) use server::{Host, Offer, serve};

fn identity() -> rmcp::model::Implementation {
    rmcp::model::Implementation::new("rbtr-ci", env!("CARGO_PKG_VERSION"))
}
