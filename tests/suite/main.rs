//! Tests of the real binary.
#![cfg(unix)]

mod app;
mod budget;
mod chats;
mod check;
mod commands;
mod kinds;
mod layers;
mod library;
mod limits;
mod link;
mod manual;
mod novelai;
mod overrides;
mod privacy;
mod requests;
mod sandbox;
mod stored;
mod terminal;
mod upgrade;
