//! Every action, in the one table that keys, help, the footer and the palette are made from.

use super::app::{App, Outcome, Pane};
use super::chat::trials;
use super::compare::{presets, upgrade};
use super::editor::{attach, overrides, replace, typing, variants};
use super::forms::{properties, roles, rules, scripts, settings};
use super::inspect::{budget, help, request, variables};
use super::library::{convert, import_export, manage, other_trees, pickers};
use super::listing::Listing;
use super::lore;
use super::navigate;
use super::privacy;
use super::problems::list;
use super::prompt_files::{self, collection, inputs};
use super::replies::{asking, comparing, endpoint_form, reading};
use super::saving::{earlier_saves, files, review, undo};
use super::scene::{card_prompts, cards, chats, group, options};
use super::search;
use super::tree::{create, find, states, structure};
use crate::formats::chats::links::Fork;
use crate::model::Direction::{Down, In, Out, Up};
use crate::model::compat;
use crate::sending::Choice;

/// Where an action's keys work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyScope {
    Anywhere,
    In(Pane),
}

impl KeyScope {
    pub fn covers(self, pane: Pane) -> bool {
        self == Self::Anywhere || self == Self::In(pane)
    }
}

/// The scopes, in the order in which help lists them.
pub const SCOPES: [(&str, KeyScope); 6] = [
    ("In the tree", TREE),
    ("Anywhere", ANY),
    ("In the preview", PREVIEW),
    ("In the chat view", CHAT),
    ("In the replies", REPLY),
    ("In the editor", EDITOR),
];

pub type ActionFn = fn(&mut App) -> Outcome;

pub struct Action {
    /// What `[keys]` in the config calls it.
    pub name: &'static str,
    pub scope: KeyScope,
    /// Its default keys, separated by spaces. An action with none is reached through the palette.
    pub keys: &'static str,
    pub label: &'static str,
    run: ActionFn,
}

impl Action {
    pub fn named(name: &str) -> Option<&'static Self> {
        ACTIONS.iter().find(|action| action.name == name)
    }

    /// Whether it changes the row at the tree's cursor, or the rows around it, as a part of the preset.
    pub fn edits_tree(&self) -> bool {
        const ONLY_MOVES: [&str; 7] = [
            "edit",
            "select",
            "fold",
            "unfold",
            "fold-all",
            "next-folder",
            "previous-folder",
        ];
        match self.scope {
            TREE => !ONLY_MOVES.contains(&self.name),
            _ => matches!(self.name, "properties" | "rule" | "attach"),
        }
    }

    pub fn perform(&self, app: &mut App) -> Outcome {
        if !privacy::allows(app, self.name) {
            return privacy::refuse(app);
        }

        let in_its_place = match app.listing {
            Listing::Preset => None,
            Listing::SceneTexts(_) => lore::commands::in_place_of(self),
            Listing::PromptFile(_) | Listing::Collection => prompt_files::in_place_of(self),
        };
        in_its_place.unwrap_or(self.run)(app)
    }
}

const fn action(
    scope: KeyScope,
    name: &'static str,
    keys: &'static str,
    label: &'static str,
    run: ActionFn,
) -> Action {
    Action {
        name,
        scope,
        keys,
        label,
        run,
    }
}

const ANY: KeyScope = KeyScope::Anywhere;
const TREE: KeyScope = KeyScope::In(Pane::Tree);
const EDITOR: KeyScope = KeyScope::In(Pane::Editor);
const PREVIEW: KeyScope = KeyScope::In(Pane::Preview);
const CHAT: KeyScope = KeyScope::In(Pane::Chat);
const REPLY: KeyScope = KeyScope::In(Pane::Reply);

#[rustfmt::skip]
pub static ACTIONS: &[Action] = &[
    action(TREE, "toggle", "space", "Switch on or off", structure::toggle),
    action(TREE, "edit", "enter", "Edit the text", navigate::enter),
    action(ANY, "properties", "i ctrl-o", "Properties: name, role, position, depth, order, triggers", properties::open),
    action(TREE, "rename", "r", "Rename", properties::rename),
    action(ANY, "external-editor", "e ctrl-g", "Edit the text in $EDITOR", typing::edit_outside),
    action(TREE, "move-down", "J", "Move the item down", |app| structure::shift(app, Down)),
    action(TREE, "move-up", "K", "Move the item up", |app| structure::shift(app, Up)),
    action(TREE, "move-out", "<", "Move out of its folder", |app| structure::shift(app, Out)),
    action(TREE, "move-in", ">", "Move into the folder above", |app| structure::shift(app, In)),
    action(TREE, "move-to", "M", "Move to another place", structure::move_to),
    action(TREE, "new-prompt", "a", "New prompt", create::new_prompt),
    action(TREE, "new-folder", "A", "New folder, around the selected rows if any", create::new_folder),
    action(TREE, "new-item", "+", "New replace rule, chat, card prompts, script or marker", create::new_item),
    action(TREE, "delete", "d delete", "Delete", structure::delete),
    action(TREE, "copy", "y", "Copy", structure::copy),
    action(TREE, "paste", "p", "Paste, also from another preset", create::paste),
    action(TREE, "select", "v", "Select several", navigate::select),
    action(TREE, "merge", "m", "Merge group: make or part", structure::merge),
    action(ANY, "rule", "W", "Rule: when to send it, or what it replaces", rules::open),
    action(ANY, "attach", "@", "Attach a file, or remove one", attach::pick),
    action(TREE, "unused", "x", "Take out of the order, or insert from Unused", structure::toggle_listed),
    action(TREE, "fold", "h left", "Fold, or go to the folder", navigate::fold),
    action(TREE, "unfold", "l right", "Unfold", navigate::unfold),
    action(TREE, "fold-all", "z", "Fold or unfold all folders", navigate::fold_all),
    action(TREE, "next-folder", "]", "Go to the next folder", |app| navigate::to_folder(app, true)),
    action(TREE, "previous-folder", "[", "Go to the previous folder", |app| navigate::to_folder(app, false)),
    action(TREE, "override", "o", "Override: move the text out to a markdown file", overrides::create),
    action(TREE, "reset", "R", "Reset to the preset's own text", overrides::reset),
    action(TREE, "variants", "V", "Variants: other texts for this item", variants::open),
    action(TREE, "fold-override", "", "Fold the override into the preset", overrides::fold_one),
    action(TREE, "fold-overrides", "", "Fold all overrides into the preset", overrides::fold_all),

    action(EDITOR, "search", "ctrl-f", "Search in this text", search::open),
    action(EDITOR, "go-line", "alt-g f4", "Go to a line", navigate::to_line),
    action(EDITOR, "select-all", "alt-a", "Select the whole text", typing::select_all),
    action(EDITOR, "undo-typing", "ctrl-z", "Undo while typing", undo::undo),
    action(EDITOR, "redo-typing", "ctrl-y", "Redo while typing", undo::redo),
    action(EDITOR, "copy-text", "ctrl-c", "Copy the selected text", typing::copy),
    action(EDITOR, "cut-text", "ctrl-x", "Cut the selected text", typing::cut),
    action(EDITOR, "paste-text", "ctrl-v", "Paste the copied text", typing::paste_copied),

    action(PREVIEW, "source", "enter", "Go to the source of this line", navigate::to_source),
    action(PREVIEW, "search-request", "/", "Search in the request", search::open),
    action(PREVIEW, "next-section", "]", "Go to the next message or source", |app| navigate::to_section(app, 1)),
    action(PREVIEW, "previous-section", "[", "Go to the previous message or source", |app| navigate::to_section(app, -1)),

    action(CHAT, "trial-message", "i", "Type a trial message", trials::type_message),
    action(CHAT, "trial-reply", "a", "Type a trial reply", trials::type_reply),
    action(CHAT, "next-swipe", "l right", "Try the next swipe or greeting", |app| trials::swipe(app, 1)),
    action(CHAT, "previous-swipe", "h left", "Try the previous swipe or greeting", |app| trials::swipe(app, -1)),
    action(CHAT, "rewind", "r", "Rewind to this message, or undo that", trials::rewind),
    action(CHAT, "hide-message", "space", "Try hiding this message, or showing it", trials::toggle_hidden),
    action(CHAT, "delete-trial", "d delete", "Delete this trial message", trials::delete),
    action(CHAT, "drop-trials", "x", "Drop all trials", trials::drop_all),
    action(CHAT, "open-message", "enter", "Open this message's branch or checkpoint; edit a trial", trials::enter),
    action(CHAT, "branch", "B", "Branch the chat at this message", |app| chats::fork(app, Fork::Branch)),
    action(CHAT, "checkpoint", "K", "Make a checkpoint at this message", |app| chats::fork(app, Fork::Checkpoint)),
    action(CHAT, "parent-chat", "U backspace", "Back to the parent chat", chats::to_parent),
    action(CHAT, "rename-chat", "R", "Rename the chat, and repair links to it", chats::rename),
    action(CHAT, "convert-chat", "", "Convert the chat to JSONL or plain text", chats::export),

    action(REPLY, "keep-reply", "enter", "Keep this reply as a trial turn", reading::keep),
    action(REPLY, "answer-reply", "i", "Answer this reply: keep it, type a message, and ask again", reading::answer),
    action(REPLY, "raw-reply", "w", "Show the reply as the model wrote it, or after the scripts", reading::toggle_raw),
    action(REPLY, "next-reply", "l right", "Go to the next reply or pair", |app| reading::step(app, 1)),
    action(REPLY, "previous-reply", "h left", "Go to the previous reply or pair", |app| reading::step(app, -1)),
    action(REPLY, "pick-first", "1", "Pick the first reply of the pair", |app| reading::pick(app, Choice::Column(0))),
    action(REPLY, "pick-second", "2", "Pick the second reply of the pair", |app| reading::pick(app, Choice::Column(1))),
    action(REPLY, "pick-neither", "0", "Pick neither reply of the pair", |app| reading::pick(app, Choice::Tie)),
    action(REPLY, "copy-reply", "y", "Copy this reply", reading::copy),
    action(REPLY, "close-replies", "x", "Close the replies", reading::toggle_pane),

    action(ANY, "send", ". f5", "Send the request to the model", asking::send),
    action(ANY, "compare", "= f6", "Compare replies: saved and unsaved, a switch, states, presets or models", comparing::open),
    action(ANY, "replies", "", "Replies: show or hide them", reading::toggle_pane),
    action(ANY, "endpoint", "", "Endpoint: choose or set up where requests go", endpoint_form::open),
    action(ANY, "inputs", "I", "Inputs of a prompt file: their values and tokens", inputs::open),
    action(ANY, "collection", "", "Collection: open this folder as many prompts, or as one request", collection::toggle),
    action(ANY, "save", "ctrl-s", "Save", files::save),
    action(ANY, "undo", "u ctrl-u", "Undo", undo::undo),
    action(ANY, "redo", "ctrl-r", "Redo", undo::redo),
    action(ANY, "find", "/", "Find: filter the tree by name and text", find::filter),
    action(ANY, "next-match", "f3", "Go to the search's next match", |app| search::step(app, true)),
    action(ANY, "previous-match", "shift-f3", "Go to the search's previous match", |app| search::step(app, false)),
    action(ANY, "narrow", "f", "Find only rows that are on, sent, on and not sent, overridden or with problems", find::narrow),
    action(ANY, "replace", "%", "Search and replace in all prompts", |app| replace::start(app, false)),
    action(ANY, "replace-regex", "", "Search and replace with a regular expression", |app| replace::start(app, true)),
    action(ANY, "go-main", "", "Go to the Main prompt", |app| navigate::to_item(app, compat::MAIN)),
    action(ANY, "go-auxiliary", "", "Go to the Auxiliary prompt", |app| navigate::to_item(app, compat::AUXILIARY)),
    action(ANY, "go-post-history", "", "Go to the Post-History prompt", |app| navigate::to_item(app, compat::POST_HISTORY)),
    action(ANY, "settings", ",", "Settings: model, samplers, utility prompts, formats", settings::open),
    action(ANY, "rule-defaults", "", "Defaults for rules", rules::open_defaults),
    action(ANY, "roles", "", "Roles: names of your own, and role presets", roles::open),
    action(ANY, "context", "", "Cards in context: switch each card's prompts", card_prompts::open),
    action(ANY, "states", "s", "States: save, apply, rename or delete a set of switches", states::open),
    action(ANY, "save-state", "", "Save the switches as a state", states::save_as),
    action(ANY, "scripts", "X", "Regex scripts: switch, edit and try", scripts::open),
    action(ANY, "type", "t", "Next generation type", options::next_type),
    action(ANY, "scene", "c", "Scene: input, slots, window, seed", options::open),
    action(ANY, "chat", "C", "Chat view: messages, trials, swipes, branches", trials::toggle_view),
    action(ANY, "open", "O", "Open: preset, card, group, chat, persona, lorebook", pickers::overview),
    action(ANY, "open-preset", "P", "Open a preset", pickers::preset),
    action(ANY, "open-card", "", "Open a card", pickers::card),
    action(ANY, "open-group", "", "Open a group", pickers::group),
    action(ANY, "open-chat", "", "Open a chat", pickers::chat),
    action(ANY, "persona", "", "Choose a persona", pickers::persona),
    action(ANY, "lorebooks", "", "Choose further lorebooks", pickers::lorebooks),
    action(ANY, "tavern", "", "Choose SillyTavern's folder, or another user", pickers::tavern),
    action(ANY, "last-scene", "`", "Back to the last scene", pickers::last_scene),
    action(ANY, "recent", "H", "Recent scenes", pickers::recent),
    action(ANY, "card", "F", "Card: see and edit its fields", cards::open),
    action(ANY, "group", "S", "Group: members, settings and who speaks next", group::open),
    action(ANY, "next-speaker", "N", "Step to the group's next speaker", trials::next_speaker),
    action(ANY, "undo-card", "", "Undo, also the edit of a card or group", undo::undo),
    action(ANY, "library-new", "", "Library: new preset", manage::new),
    action(ANY, "library-new-sillytavern", "", "Library: new SillyTavern preset", manage::new_for_sillytavern),
    action(ANY, "library-add", "", "Library: add a preset's file", manage::add),
    action(ANY, "library-export", "", "Library: export this preset", manage::export),
    action(ANY, "library-rename", "", "Library: rename this preset", manage::rename),
    action(ANY, "library-duplicate", "", "Library: duplicate this preset", manage::duplicate),
    action(ANY, "library-remove", "", "Library: remove this preset", manage::remove),
    action(ANY, "library-restore", "", "Library: undo a removal", manage::restore),
    action(ANY, "pin", "", "Pin this preset to the chat, or take the pin out", manage::pin),
    action(ANY, "provider", "", "Preview for another provider", options::choose_provider),
    action(ANY, "model", "", "Preview for another model", options::choose_model),
    action(ANY, "roll", "n", "New roll of dice and random choices", options::roll),
    action(ANY, "raw", "w", "Show the raw request body, or the messages", request::toggle_raw),
    action(ANY, "budget", "b", "Budget: where the tokens go", budget::open),
    action(ANY, "cache", "#", "Cache: where the stable prefix ends, and what would help", request::cache),
    action(ANY, "cache-break", "", "Go to what breaks the cached prefix", request::to_break),
    action(ANY, "snapshot", "", "Snapshot: read the annotated request, or write it to a file", request::snapshot),
    action(ANY, "problems", "!", "Problems: go to each, fix it or silence it", list::open),
    action(ANY, "next-problem", "ctrl-n f8", "Go to the next problem", |app| list::step(app, true)),
    action(ANY, "previous-problem", "f7", "Go to the previous problem", |app| list::step(app, false)),
    action(ANY, "hints", "", "Show or hide hints among the problems", list::toggle_hints),
    action(ANY, "fix", "", "Fix the problems that have one safe answer", list::fix_all),
    action(ANY, "lore", "L", "World Info, cards, notes and the persona: edit them, and see why each is in or out", lore::toggle),
    action(ANY, "variables", "$", "Variables: who sets and reads each; rename one", variables::open),
    action(ANY, "setter", "ctrl-t", "Go to what set the variable at the caret", variables::to_setter),
    action(ANY, "macros", "", "Macros: list them all", help::macros),
    action(ANY, "changes", "D", "Review unsaved changes, with their tokens", review::open),
    action(ANY, "diff", "", "Diff: list what differs from another preset", presets::diff),
    action(ANY, "upgrade", "", "Upgrade: carry my changes to the author's next version", upgrade::start),
    action(ANY, "earlier-saves", "", "Go back to an earlier save", earlier_saves::open),
    action(ANY, "discard", "", "Discard unsaved changes", files::discard),
    action(ANY, "convert", "", "Convert this preset to TOML, markdown files, SillyTavern or TavernAI", convert::open),
    action(ANY, "trees", "T", "Open a card's own prompts, or another manager of the pack", other_trees::open),
    action(ANY, "save-copy", "", "Save a copy under another name", import_export::save_copy),
    action(ANY, "import", "", "Import a Prompt Manager export", import_export::import),
    action(ANY, "export", "", "Export prompts for the Prompt Manager", import_export::export),
    action(ANY, "copy-request", "", "Copy the request body to the clipboard", request::copy_request),
    action(ANY, "write-request", "", "Write the request body to a file", request::write_request),
    action(ANY, "counts-only", "", "Counts only: hide all prompt and chat text, or show it", privacy::toggle),
    action(ANY, "theme", "", "Choose a theme", help::themes),
    action(ANY, "down", "j down", "Down", |app| navigate::by(app, 1)),
    action(ANY, "up", "k up", "Up", |app| navigate::by(app, -1)),
    action(ANY, "page-down", "pagedown ctrl-f ctrl-d", "Page down", |app| navigate::by_page(app, 1)),
    action(ANY, "page-up", "pageup ctrl-b", "Page up", |app| navigate::by_page(app, -1)),
    action(ANY, "top", "g home", "Top", |app| navigate::by(app, isize::MIN)),
    action(ANY, "bottom", "G end", "Bottom", |app| navigate::by(app, isize::MAX)),
    action(ANY, "next-pane", "tab", "Next pane", |app| navigate::next_pane(app, true)),
    action(ANY, "previous-pane", "shift-tab", "Previous pane", |app| navigate::next_pane(app, false)),
    action(ANY, "zoom", "Z f2 alt-z", "Zoom: give this pane the whole screen, or share it again", navigate::zoom),
    action(ANY, "back", "esc", "Stop a reply; go back to the tree; end the selection, the filter or the zoom; close the replies", navigate::back),
    action(ANY, "palette", ": ctrl-p", "Commands", help::palette),
    action(ANY, "help", "? f1", "Help", help::help),
    action(ANY, "repaint", "ctrl-l", "Repaint the screen", files::repaint),
    action(ANY, "suspend", "ctrl-z", "Suspend to the shell", files::suspend),
    action(ANY, "quit", "q ctrl-c ctrl-q", "Quit", files::quit),
];

/// The footer's hints, most useful first: the actions, and a word for them.
#[rustfmt::skip]
pub fn hints(app: &App) -> &'static [(&'static [&'static str], &'static str)] {
    match app.focus {
        Pane::Tree if app.listing.is_scene_texts() => &[
            (&["toggle"], "toggle"), (&["edit"], "edit"), (&["properties"], "keys, place"), (&["new-prompt"], "add"), (&["find"], "find"),
            (&["lore"], "back"), (&["save"], "save"), (&["delete"], "delete"), (&["undo"], "undo"), (&["send"], "send"), (&["palette"], "commands"),
        ],
        Pane::Tree if !app.listing.is_preset() => &[
            (&["edit"], "edit"), (&["inputs"], "inputs"), (&["find"], "find"), (&["send"], "send"), (&["open"], "open"), (&["save"], "save"),
            (&["palette"], "commands"), (&["replace"], "replace"), (&["budget"], "budget"), (&["compare"], "compare"), (&["zoom"], "zoom"), (&["quit"], "quit"),
        ],
        Pane::Reply if app.replies.comparison.is_some() => &[
            (&["pick-first", "pick-second", "pick-neither"], "pick"), (&["previous-reply", "next-reply"], "pair"), (&["raw-reply"], "raw"),
            (&["zoom"], "zoom"), (&["back"], "tree"), (&["close-replies"], "close"), (&["compare"], "compare"),
        ],
        Pane::Reply => &[
            (&["keep-reply"], "keep"), (&["answer-reply"], "answer"), (&["send"], "again"), (&["previous-reply", "next-reply"], "others"),
            (&["raw-reply"], "raw"), (&["back"], "tree"), (&["close-replies"], "close"), (&["copy-reply"], "copy"), (&["zoom"], "zoom"), (&["compare"], "compare"),
        ],
        Pane::Tree => &[
            (&["toggle"], "toggle"), (&["edit"], "edit"), (&["find"], "find"), (&["open"], "open"), (&["save"], "save"),
            (&["send"], "send"), (&["palette"], "commands"), (&["budget"], "budget"), (&["lore"], "lore"), (&["compare"], "compare"),
            (&["zoom"], "zoom"), (&["move-down", "move-up"], "move"),
            (&["chat"], "chat"), (&["properties"], "properties"), (&["undo"], "undo"),
            (&["new-prompt"], "new"), (&["type"], "type"), (&["next-pane"], "pane"), (&["quit"], "quit"),
        ],
        Pane::Editor => &[
            (&["back"], "tree"), (&["save"], "save"), (&["undo-typing"], "undo"), (&["search"], "search"), (&["zoom"], "zoom"),
            (&["send"], "send"), (&["palette"], "commands"), (&["properties"], "properties"), (&["go-line"], "line"), (&["select-all"], "select all"),
            (&["external-editor"], "$EDITOR"), (&["next-pane"], "pane"),
        ],
        Pane::Chat => &[
            (&["trial-message"], "try a message"), (&["previous-swipe", "next-swipe"], "swipe"), (&["rewind"], "rewind"),
            (&["send"], "send"), (&["branch"], "branch"), (&["back"], "tree"), (&["drop-trials"], "drop trials"), (&["trial-reply"], "try a reply"),
            (&["hide-message"], "hide"), (&["checkpoint"], "checkpoint"), (&["parent-chat"], "parent"), (&["open"], "open"),
        ],
        Pane::Preview => &[
            (&["source"], "source"), (&["search-request"], "search"), (&["previous-section", "next-section"], "message"),
            (&["raw"], "raw body"), (&["zoom"], "zoom"), (&["back"], "tree"), (&["type"], "type"), (&["palette"], "commands"), (&["roll"], "new roll"), (&["lore"], "lore"),
        ],
    }
}
