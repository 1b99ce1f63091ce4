//! A pull-request reviewer for CI. The product is the `rbtr-ci` command line; docs/architecture.md maps the code.

mod agent;
mod checks;
mod cli;
mod config;
mod context;
mod domain;
mod draft;
mod error;
mod files;
mod fix;
mod git;
mod github;
mod import;
mod index;
mod lang;
mod llm;
mod mcp;
mod pipeline;
mod publish;
mod render;
mod skills;
mod store;
mod subject;
mod tail;
mod tools;

pub use cli::run;
