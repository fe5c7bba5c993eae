//! Upgrades of small presets, and of random edits of the samples.

use proptest::prelude::*;

use super::*;
use crate::formats::tests::{edited, edits, normal, open, sample, sample_names};
use crate::model::{Edit, Field, Item, Kind};

/// Rows such as `-id/Name=text`: `-` if it is off, and the name and text if they are not its id.
fn preset(rows: &str) -> Preset {
    Preset {
        items: rows.split('|').map(item).collect(),
        ..Preset::default()
    }
}

fn item(row: &str) -> Arc<Item> {
    let bare = row.trim_start_matches('-');
    let (head, text) = match bare.split_once('=') {
        Some((head, text)) => (head, Some(text)),
        None => (bare, None),
    };
    let (id, name) = head.split_once('/').unwrap_or((head, head));

    Arc::new(Item {
        name: name.to_owned(),
        text: text.unwrap_or(name).into(),
        enabled: bare == row,
        ..Item::new(id, Kind::Prompt)
    })
}

fn upgraded(old: &str, mine: &str, new: &str) -> Upgrade {
    let old = match old {
        "" => None,
        rows => Some(preset(rows)),
    };
    Upgrade::of(
        old.as_ref(),
        &preset(mine),
        &preset(new),
        &OverriddenTexts::new(),
    )
}

#[test]
fn rows_are_carried_over() {
    let cases = [
        ("a|b", "-a|b", "a|n|b=new", "-a|n|b=new", 0),
        ("a|b|c", "a|b|own|c", "b|a|c", "b|own|a|c", 0),
        ("a|b|c", "a|b|own|c", "a|c", "a|own|c", 0),
        ("a|b|c", "c|a|b", "a|n|b|c", "c|a|n|b", 0),
        ("a|b|c", "a|c", "a|b|c|n", "a|c|n", 0),
        // By name, by a name with another version in it, and by text.
        (
            "1/A|2/B",
            "-1/A|2/B=mine",
            "8/B|9/A=new",
            "8/B=mine|-9/A=new",
            0,
        ),
        (
            "1/Tone v2=x|b",
            "-1/Tone v2=x|b",
            "7/🎭 Tone v3=y|b",
            "-7/🎭 Tone v3=y|b",
            0,
        ),
        (
            "1/A=use plain short words at all times|b",
            "-1/A=use plain short words at all times|b",
            "2/Z=use plain short words at most times|b",
            "-2/Z=use plain short words at most times|b",
            0,
        ),
        // The author gives my own row's id to another.
        ("a", "a|x/Mine", "a|x/Theirs", "a|x-2/Mine|x/Theirs", 0),
        // We both added it, under one id or with one name and text.
        ("a", "a|-x|-1/Y", "a|x|2/Y", "a|-x|-2/Y", 0),
        (
            "a=one two three",
            "a=ONE two three",
            "a=one two THREE",
            "a=ONE two THREE",
            0,
        ),
        (
            "a=1\r\n2\r\n3",
            "a=m\n2\n3",
            "a=1\r\n2 t\r\n3",
            "a=m\n2 t\n3",
            0,
        ),
        ("a=one two", "a=one mine", "a=one theirs", "a=one mine", 1),
        ("a|b", "a|b=mine", "a", "a|b=mine", 1),
        ("a|b", "a", "a|b=new", "a", 1),
        ("", "-a|own|b=mine", "a=new|b|n", "-a=new|own|b|n", 0),
    ];
    for (old, mine, new, result, conflicts) in cases {
        let upgrade = upgraded(old, mine, new);
        assert_eq!(
            upgrade.preset.items,
            preset(result).items,
            "{mine} to {new}"
        );
        assert_eq!(upgrade.conflicts().count(), conflicts, "{mine} to {new}");
    }
}

#[test]
fn texts_merge_by_line_and_then_by_word() {
    let cases = [
        ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", Some("A\nb\nC\n")),
        ("a\nb", "A\nb", "a\nB", Some("A\nB")),
        (
            "a\nb\n",
            "top\na\nb\n",
            "a\nb\nend\n",
            Some("top\na\nb\nend\n"),
        ),
        ("a b", "a b\nmine", "A b", Some("A b\nmine")),
        (
            "Write 300 words, in the past.",
            "Write 500 words, in the past.",
            "Write 300 words, in the present.",
            Some("Write 500 words, in the present."),
        ),
        (
            "请用中文写三百字",
            "请用英文写三百字",
            "请用中文写五百字",
            Some("请用英文写五百字"),
        ),
        ("a b", "a c", "a c", Some("a c")),
        ("a b", "a c", "a d", None),
        ("a\n", "a\nmine\n", "a\ntheirs\n", None),
        ("a\nb c\nd\n", "a\nd\n", "a\nb e\nd\n", None),
        ("be kind", "be very kind", "be cruel", None),
    ];
    for (old, mine, new, merged) in cases {
        let [mine_first, theirs_first] = merge_texts(old, mine, new);
        match merged {
            Some(text) => assert_eq!([mine_first, theirs_first], [text, text]),
            None => assert_ne!(mine_first, theirs_first, "{mine:?} and {new:?}"),
        }
    }
}

#[test]
fn each_answer_settles_its_question() {
    let clash = ["a=1, 2, 3, 4", "a=m, 2, x, 4", "a=1, 2, y, t"];
    let cases = [
        (clash, UpgradeAnswer::Mine, "a=m, 2, x, 4"),
        (clash, UpgradeAnswer::Theirs, "a=1, 2, y, t"),
        (clash, UpgradeAnswer::MineFirst, "a=m, 2, x, t"),
        (clash, UpgradeAnswer::TheirsFirst, "a=m, 2, y, t"),
        (
            ["a|b|c", "a|c", "a|b=new|c"],
            UpgradeAnswer::Theirs,
            "a|b=new|c",
        ),
        (
            ["a|b|c", "c", "a|b=new|c"],
            UpgradeAnswer::Theirs,
            "b=new|c",
        ),
        (["a|b", "a|b=mine", "a"], UpgradeAnswer::Theirs, "a"),
        (["", "a=mine", "a=new"], UpgradeAnswer::Mine, "a=mine"),
    ];
    for ([old, mine, new], answer, result) in cases {
        let mut upgrade = upgraded(old, mine, new);
        let answers = &upgrade.questions[0].answers;
        let index = answers.iter().position(|(each, _)| *each == answer);
        upgrade.settle(0, index.unwrap()).unwrap();

        assert_eq!(
            (upgrade.preset.items, upgrade.questions),
            (preset(result).items, Vec::new()),
            "{answer:?}"
        );
    }
}

#[test]
fn what_a_preset_keeps_beside_its_texts_is_merged() {
    let file = |top: &str, item: &str, tables: &str| {
        let text =
            format!("format = 1\n{top}\n[[item]]\nid = 'a'\n{item}\n[[item]]\nid = 'b'\n{tables}");
        open("p.toml", text.as_bytes()).unwrap().preset
    };
    let cases = [
        [
            ["", "", ""],
            ["", "limit = 9\ncache = '1h'", ""],
            ["", "category = 'notes'", ""],
            ["", "limit = 9\ncache = '1h'\ncategory = 'notes'", ""],
        ],
        [
            ["ignore = ['o']", "", ""],
            ["ignore = ['m']", "ignore = ['m']", ""],
            ["ignore = ['o', 't']", "ignore = ['t']", ""],
            ["ignore = ['t', 'm']", "ignore = ['t', 'm']", ""],
        ],
        [
            ["", "", ""],
            ["", "", "[[tool]]\nname = 'm'"],
            ["", "", "[[tool]]\nname = 't'"],
            ["", "", "[[tool]]\nname = 'm'\n[[tool]]\nname = 't'"],
        ],
        [
            ["", "", ""],
            ["", "", "[roles]\nm = 'user'"],
            ["", "", "[roles]\nt = 'user'"],
            ["", "", "[roles]\nm = 'user'\nt = 'user'"],
        ],
        [
            ["", "", "[roles]\no = 'user'"],
            ["", "role = 'o'", "[roles]\no = 'user'"],
            ["", "", ""],
            ["", "role = 'user'", ""],
        ],
        [
            ["", "", ""],
            ["", "", "[model]\ntemperature = 0.5"],
            ["", "", "[model]\ncontext = 9"],
            ["", "", "[model]\ntemperature = 0.5\ncontext = 9"],
        ],
        [
            ["", "", ""],
            ["", "", "[states.s]\noff = ['a']"],
            ["", "", "[states.s]\noff = ['b']"],
            ["", "", "[states.s]\noff = ['b', 'a']"],
        ],
    ];
    for case in cases {
        let [old, mine, new, result] = case.map(|[top, item, tables]| file(top, item, tables));
        let upgrade = Upgrade::of(Some(&old), &mine, &new, &OverriddenTexts::new());
        assert_eq!(
            (upgrade.preset, upgrade.questions),
            (result, Vec::new()),
            "{case:?}"
        );
    }
}

#[test]
fn a_default_that_sillytavern_wrote_into_my_file_gives_way() {
    let [old, mine, new] = [
        r#"{"seed": 1}"#,
        r#"{"seed": 1, "top_k": 0}"#,
        r#"{"seed": 1, "top_k": 40}"#,
    ]
    .map(|text| open("p.json", text.as_bytes()).unwrap().preset);
    let upgrade = Upgrade::of(Some(&old), &mine, &new, &OverriddenTexts::new());
    assert_eq!((upgrade.preset, upgrade.questions), (new, Vec::new()));
}

#[test]
fn strangers_are_doubted() {
    assert!(upgraded("a|b|c", "a|b|c", "x|y|z").doubt().is_some());
    assert!(
        upgraded("1/A|2/B|3/C", "1/A|2/B|3/C", "1/X|2/Y|3/Z")
            .doubt()
            .is_some()
    );
    assert_eq!(upgraded("a|b|c", "a|b|c", "a|y|z").doubt(), None);
}

fn assert_same(left: Preset, right: Preset) -> Result<(), TestCaseError> {
    let [left, right] = [left, right].map(|preset| format!("{:#?}", normal(preset)));
    prop_assert!(
        left == right,
        "{}",
        similar::TextDiff::from_lines(&left, &right).unified_diff()
    );
    Ok(())
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn with_no_changes_of_mine_it_gives_the_new_version(name in prop::sample::select(sample_names()), edits in edits()) {
        let old = sample(&name);
        let new = edited(&old, &edits);
        let upgrade = Upgrade::of(Some(&old.preset), &old.preset, &new, &OverriddenTexts::new());
        prop_assert_eq!(upgrade.questions, []);
        assert_same(upgrade.preset, new)?;
    }

    #[test]
    fn with_no_changes_of_the_authors_it_gives_mine(name in prop::sample::select(sample_names()), edits in edits()) {
        let old = sample(&name);
        let mine = edited(&old, &edits);
        let upgrade = Upgrade::of(Some(&old.preset), &mine, &old.preset, &OverriddenTexts::new());
        prop_assert_eq!(upgrade.questions, []);
        assert_same(upgrade.preset, mine)?;
    }

    #[test]
    fn no_text_of_mine_disappears_without_being_listed(
        name in prop::sample::select(sample_names()),
        (my_edits, their_edits, knows_old) in (edits(), edits(), any::<bool>()),
        written in prop::collection::vec((any::<prop::sample::Index>(), any::<bool>()), 1..4),
    ) {
        let old = sample(&name);
        let (mut mine, new) = (edited(&old, &my_edits), edited(&old, &their_edits));
        let mut words = Vec::new();
        for (number, (at, as_override)) in written.into_iter().enumerate() {
            let (item, word) = (at.get(&mine.items), format!("myword{number}"));
            let text: Arc<str> = format!("{} {word}", item.editable_text()).into();
            let edit = if as_override {
                Edit::Set(item.id.clone(), Field::Override(Some(text)))
            } else {
                Edit::Write(item.id.clone(), text)
            };
            if let Ok(edited) = mine.edited([edit]) {
                mine = edited;
                words.push(word);
            }
        }

        let base = if knows_old { Some(&old.preset) } else { None };
        let upgrade = Upgrade::of(base, &mine, &new, &OverriddenTexts::new());
        let mut all = String::new();
        for item in &upgrade.preset.items {
            all += &item.text;
            all += item.editable_text();
        }
        if !knows_old {
            all.extend(upgrade.questions.iter().filter_map(|question| question.sides[0].as_deref()));
        }
        prop_assert!(words.iter().all(|word| all.contains(word)), "{words:?} in {all}");

        let written = old.reread(&old.write(&upgrade.preset).unwrap()).unwrap().preset;
        let mut meant = upgrade.preset;
        for item in &mut meant.items {
            Arc::make_mut(item).override_text = None;
        }
        prop_assert_eq!(crate::report::upgrade::unheld(&meant, &written), []);
    }

    #[test]
    fn a_merge_of_texts_loses_no_word_that_either_side_added(texts in prop::array::uniform3("[ab \n語.]{0,24}"), at in prop::array::uniform2(0_usize..24)) {
        let [old, mut mine, mut theirs] = texts;
        prop_assert_eq!(merge_texts(&old, &mine, &old), [mine.clone(), mine.clone()]);
        prop_assert_eq!(merge_texts(&old, &old, &theirs), [theirs.clone(), theirs.clone()]);
        mine.insert(mine.floor_char_boundary(at[0]), 'M');
        theirs.insert(theirs.floor_char_boundary(at[1]), 'T');
        let [mine_first, theirs_first] = merge_texts(&old, &mine, &theirs);
        prop_assert!(mine_first.contains('M') && theirs_first.contains('T'));
    }
}
