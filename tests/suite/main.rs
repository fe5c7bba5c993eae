//! Tests of the real binary.
#![cfg(unix)]

mod app;
mod check;
mod commands;
mod sandbox;
mod stored;
mod terminal;
mod upgrade;
