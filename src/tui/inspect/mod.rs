//! Lists and pages that explain the app and the request: help, the budget, variables, lore and the cache.

pub mod budget;
pub mod help;
pub mod request;
pub mod variables;
