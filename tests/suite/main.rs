//! Tests of the real binary.
#![cfg(unix)]

mod app;
mod asking;
mod budget;
mod cards;
mod chats;
mod check;
mod commands;
mod convert;
mod estimated_cuts;
mod fixtures;
mod folders;
mod guard;
mod layers;
mod library;
mod limits;
mod lore;
mod manual;
mod models;
mod novelai;
mod overrides;
mod packs;
mod privacy;
mod prompt_files;
mod remote_terminal;
mod requests;
mod sandbox;
mod sending;
mod server;
mod sources;
mod stored;
mod tavern;
mod terminal;
mod tool_calls;
mod upgrade;
