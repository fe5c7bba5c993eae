//! Tests of the real binary.
#![cfg(unix)]

mod app;
mod chats;
mod check;
mod commands;
mod library;
mod novelai;
mod requests;
mod limits;
mod link;
mod sandbox;
mod stored;
mod terminal;
mod upgrade;
