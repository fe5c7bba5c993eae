//! Tests of the real binary.
#![cfg(unix)]

mod app;
mod commands;
mod sandbox;
mod stored;
mod terminal;
