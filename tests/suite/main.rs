//! Tests of the real binary.
#![cfg(unix)]

mod app;
mod chats;
mod check;
mod commands;
mod library;
mod sandbox;
mod stored;
mod terminal;
mod upgrade;
