//! The merge, field by field and on random edits of the sample presets.

use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::formats::tests::{edited, edits, open, sample, sample_names};
use crate::model::{
    CachePoint, Category, Field, Generation, Item, Kind, MergeGroup, Place, Position, PresetFormat,
    RegexScript, Role, Scan, Setting, SettingValue, Slot, State, Syntax, Tool,
};

const BASE: &str = r#"
[roles]
narrator = "system"
[[item]]
id = "a"
name = "Twin"
[[item]]
id = "b"
name = "Twin"
[[item]]
id = "c"
[[item]]
id = "d"
[[item]]
id = "f"
kind = "folder"
[[item]]
id = "g"
kind = "folder"
[[item]]
id = "e"
"#;

fn script(id: &str, find: &str) -> RegexScript {
    RegexScript {
        id: id.to_owned(),
        find: find.to_owned(),
        ..RegexScript::default()
    }
}

fn tool(description: &str) -> Tool {
    Tool {
        name: "search".to_owned(),
        description: Some(description.to_owned()),
        parameters: serde_json::Value::Null,
        strict: None,
    }
}

fn group(first: &str, last: &str, role: &str) -> MergeGroup {
    MergeGroup {
        first: first.into(),
        last: last.into(),
        role: role.to_owned(),
    }
}

fn base() -> Preset {
    let mut preset = open("base.toml", BASE.as_bytes()).unwrap().preset;
    preset.scripts = Arc::new(["s", "t", "u", "v"].map(|id| script(id, "")).into());
    preset
}

fn row(preset: &mut Preset) -> &mut Item {
    preset.item_mut(0)
}

fn first_script(preset: &mut Preset) -> &mut RegexScript {
    &mut Arc::make_mut(&mut preset.scripts)[0]
}

/// One change for each field. No two of them touch the same field.
const CHANGES: &[fn(&mut Preset)] = &[
    |p| p.name = "Other".to_owned(),
    |p| p.syntax = Syntax::TavernAi,
    |p| p.compat = true,
    |p| p.format = PresetFormat::SillyTavern,
    |p| p.owner = Some("Mira".to_owned()),
    |p| p.roles.extend([("judge".to_owned(), Role::User)]),
    |p| p.role_presets = [("own".to_owned(), [].into())].into(),
    |p| p.merges.push(group("a", "b", "user")),
    |p| p.default_rule.scan = Some(Scan::Last),
    |p| p.tools = Arc::new(vec![tool("Finds.")]),
    |p| p.ignore.push("empty".to_owned()),
    |p| p.states = Arc::new([("short".to_owned(), State::default())].into()),
    |p| Arc::make_mut(&mut p.settings).set(Setting::Stream, Some(SettingValue::Flag(true))),
    |p| Arc::make_mut(&mut p.settings).models = [("openai".into(), "o3".to_owned())].into(),
    |p| p.items.swap(2, 3),
    |p| p.item_mut(6).parent = Some("g".into()),
    |p| row(p).kind = Kind::Replace,
    |p| row(p).foreign = Some("{}".into()),
    |p| row(p).alias = Some("1".into()),
    |p| row(p).name = "Other".to_owned(),
    |p| row(p).enabled = false,
    |p| row(p).role = "user".to_owned(),
    |p| row(p).text = "Text.".into(),
    |p| row(p).override_text = Some("Override.".into()),
    |p| row(p).file = Some("a.md".to_owned()),
    |p| row(p).trim = true,
    |p| row(p).slots = [("topic".to_owned(), Slot::default())].into(),
    |p| row(p).position = Position::InChat,
    |p| row(p).depth = Some(3),
    |p| row(p).order = 7.0,
    |p| row(p).triggers = Some(vec![Generation::Swipe]),
    |p| row(p).rule.scan = Some(Scan::LastUser),
    |p| row(p).replacing.all = true,
    |p| row(p).pick_one = true,
    |p| row(p).forbid_overrides = true,
    |p| row(p).misflagged = true,
    |p| row(p).variant = Some("new".to_owned()),
    |p| row(p).variants = [("old".to_owned(), "Old.".into())].into(),
    |p| row(p).category = Some(Category::Notes),
    |p| row(p).limit = Some(9),
    |p| row(p).cache = Some(CachePoint::Long),
    |p| row(p).ignore.push("empty".to_owned()),
    |p| Arc::make_mut(&mut p.scripts).swap(2, 3),
    |p| first_script(p).name = "Other".to_owned(),
    |p| first_script(p).enabled = true,
    |p| first_script(p).find = "x".to_owned(),
    |p| first_script(p).replace = "y".to_owned(),
    |p| first_script(p).trim.push("z".to_owned()),
    |p| first_script(p).targets = vec!["user".parse().unwrap()],
    |p| first_script(p).stage = "both".parse().unwrap(),
    |p| first_script(p).substitution = "raw".parse().unwrap(),
    |p| first_script(p).min_depth = Some(1.0),
    |p| first_script(p).max_depth = Some(2.0),
];

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_change_on_one_side_survives(makers in prop::collection::vec(0..4, CHANGES.len())) {
        let base = base();
        let [mut mine, mut theirs, mut both] = [base.clone(), base.clone(), base.clone()];
        for (change, maker) in CHANGES.iter().zip(makers) {
            let sides = match maker {
                0 => vec![&mut mine, &mut both],
                1 => vec![&mut theirs, &mut both],
                2 => vec![&mut mine, &mut theirs, &mut both],
                _ => vec![],
            };
            for side in sides {
                change(side);
            }
        }
        prop_assert_eq!(merge_presets(&base, &mine, &theirs), (both, Vec::new()));
    }

    #[test]
    fn one_side_alone_gives_that_side(name in prop::sample::select(sample_names()), edits in edits()) {
        let document = sample(&name);
        let base = &document.preset;
        let side = edited(&document, &edits);
        for [mine, theirs] in [[&side, base], [base, &side], [&side, &side]] {
            let (merged, conflicts) = merge_presets(base, mine, theirs);
            prop_assert_eq!(conflicts, []);
            prop_assert_eq!(&merged, &side);
            for item in &merged.items {
                let mut originals = mine.items.iter().chain(&theirs.items);
                prop_assert!(originals.any(|original| Arc::ptr_eq(item, original)));
            }
        }
    }

    #[test]
    fn any_merge_can_be_saved_and_has_distinct_keys(
        name in prop::sample::select(sample_names()),
        (my_edits, their_edits) in (edits(), edits()),
    ) {
        let document = sample(&name);
        let mine = edited(&document, &my_edits);
        let theirs = edited(&document, &their_edits);
        let (merged, conflicts) = merge_presets(&document.preset, &mine, &theirs);

        let keys: BTreeSet<_> = conflicts.iter().map(|conflict| &conflict.key).collect();
        prop_assert_eq!(keys.len(), conflicts.len());
        prop_assert!(document.reread(&document.write(&merged).unwrap()).is_ok());
    }
}

/// Checks that the merge holds mine, has conflicts with these keys, and holds theirs once they are all taken.
fn check_conflicts(base: &Preset, mine: &[Edit], theirs: &[Edit], keys: &[(&str, &str)]) {
    let mine = base.edited(mine.to_vec()).unwrap();
    let theirs = base.edited(theirs.to_vec()).unwrap();
    let (merged, conflicts) = merge_presets(base, &mine, &theirs);

    let found: Vec<(&str, &str)> = conflicts
        .iter()
        .map(|conflict| (&*conflict.key.id, conflict.key.field))
        .collect();
    assert_eq!(found, keys);
    assert_eq!(merged, mine, "{keys:?}");

    let answers = conflicts.into_iter().map(|conflict| conflict.take_theirs);
    assert_eq!(merged.edited(answers).unwrap(), theirs, "{keys:?}");
}

#[test]
fn what_both_changed_is_a_conflict() {
    let write = |id: &str, text: &str| Edit::Write(id.into(), text.into());
    let set_script = |id: &str, find: &str| Edit::Script(id.to_owned(), Some(script(id, find)));
    let set_tool = |text: &str| Edit::Tool("search".to_owned(), Some(tool(text)));
    let set_role = |role| Edit::Role("narrator".to_owned(), role);
    let order = |ids: [&str; 4]| Edit::ScriptOrder(ids.map(str::to_owned).into());
    let put = |place| Edit::Move(vec!["a".into()], place);
    let base = base();

    check_conflicts(
        &base,
        &[write("a", "Mine."), write("b", "Mine.")],
        &[write("a", "Theirs."), write("b", "Theirs.")],
        &[("a", "text"), ("b", "text")],
    );
    check_conflicts(
        &base,
        &[set_script("s", "mine"), set_script("t", "mine")],
        &[set_script("s", "theirs"), Edit::Script("t".into(), None)],
        &[("s", "script"), ("t", "script")],
    );

    let cases = [
        (
            Edit::Name("M".into()),
            Edit::Name("T".into()),
            ("", "preset's name"),
        ),
        (
            Edit::Syntax(Syntax::TavernAi),
            Edit::Syntax(Syntax::SillyTavern),
            ("", "syntax"),
        ),
        (
            set_role(Some(Role::User)),
            set_role(None),
            ("narrator", "declared role"),
        ),
        (set_tool("Mine."), set_tool("Theirs."), ("search", "tool")),
        (
            order(["t", "u", "v", "s"]),
            order(["t", "u", "s", "v"]),
            ("", "script order"),
        ),
        (
            put(Place::Into("f".into())),
            put(Place::Into("g".into())),
            ("a", "place"),
        ),
        (
            put(Place::After("d".into())),
            put(Place::End),
            ("a", "place"),
        ),
        (
            write("a", "Mine."),
            Edit::Remove(vec!["a".into()]),
            ("a", "deletion"),
        ),
        (
            Edit::Kind("a".into(), Kind::Folder),
            Edit::Kind("a".into(), Kind::Replace),
            ("a", "kind"),
        ),
        (
            Edit::AddMerge(group("a", "b", "user")),
            Edit::AddMerge(group("b", "c", "user")),
            ("\"b\" to \"c\" as user", "merge group"),
        ),
        (
            Edit::Set("a".into(), Field::Role("narrator".into())),
            set_role(None),
            ("narrator", "declared role"),
        ),
    ];
    for (mine, theirs, key) in cases {
        check_conflicts(&base, &[mine], &[theirs], &[key]);
    }
}

#[test]
fn a_drawn_folder_keeps_what_was_set_on_it() {
    let set = |field| Edit::Set("folder:p01".into(), field);
    let limited = sample("dividers.json")
        .preset
        .edited([set(Field::Limit(Some(9)))]);
    let base = limited.unwrap();
    let mine = [
        set(Field::Category(Some(Category::Notes))),
        set(Field::Enabled(false)),
    ];
    let theirs = [set(Field::Ignore(vec!["empty".to_owned()]))];

    let merged = merge_presets(
        &base,
        &base.edited(mine.clone()).unwrap(),
        &base.edited(theirs.clone()).unwrap(),
    );
    let both = base.edited(mine.into_iter().chain(theirs)).unwrap();
    assert_eq!(merged, (both, Vec::new()));

    check_conflicts(
        &base,
        &[set(Field::Limit(Some(5)))],
        &[set(Field::Limit(None))],
        &[("folder:p01", "token limit")],
    );
}

#[test]
fn a_merge_group_whose_rows_were_parted_is_reported() {
    let base = base();
    let grouped = base
        .edited([Edit::AddMerge(group("a", "b", "user"))])
        .unwrap();
    let parted = base
        .edited([Edit::Move(vec!["b".into()], Place::Into("f".into()))])
        .unwrap();

    for [mine, theirs] in [[&grouped, &parted], [&parted, &grouped]] {
        let (merged, conflicts) = merge_presets(&base, mine, theirs);
        let fields: Vec<_> = conflicts
            .iter()
            .map(|conflict| conflict.key.field)
            .collect();
        assert_eq!(merged, parted);
        assert_eq!(fields, ["merge group"]);
    }
}
