//! The pickers for provider and model, and the settings that each of them brings.

use super::*;
use crate::model::Setting;
use crate::tui::dialog::Dialog;

fn labels(driver: &Driver) -> Vec<&str> {
    let Some(Dialog::Menu(menu)) = driver.app.dialogs.last() else {
        panic!("no menu is open");
    };
    menu.entries.iter().map(|entry| &*entry.label).collect()
}

#[test]
fn the_form_shows_what_the_provider_and_model_take() {
    // The provider and the model, settings that are shown, and settings that are not.
    let cases = [
        (
            "openrouter⏎meta-llama/llama-4-scout",
            "Min P|Top A|Repetition penalty|Model providers|Fallback providers|Quantizations|Middle-out",
            "Story author|Extra body keys|Use system prompt|Pay as you go",
        ),
        (
            "openai⏎gpt-6.3-astra",
            "Reasoning effort|Verbosity|Seed",
            "Temperature|Presence penalty|Replies|Top K|Min P|Logit bias|Model providers",
        ),
        (
            "anthropic⏎claude-haiku-4-5",
            "Temperature|Top P|Top K|Assistant prefill|Use system prompt",
            "Seed|Image quality",
        ),
        (
            "anthropic⏎claude-haiku-5-5",
            "Reasoning effort|Request reasoning",
            "Temperature|Assistant prefill",
        ),
        (
            "mistral⏎mistral-small-latest",
            "Top K|Replies|Reasoning effort",
            "Min P|Web search",
        ),
        (
            "novelai⏎kayra",
            "Subscription tier|Temperature",
            "Function calling|Post-processing",
        ),
    ];

    for (choice, shown, hidden) in cases {
        let mut driver = Driver::open("commented.toml");
        driver.keys(&format!(",⏎groq⏎⎋⏎{choice}⏎"));
        let labels = labels(&driver);

        for label in shown.split('|') {
            assert!(
                labels.contains(&label),
                "{choice} lacks {label}: {labels:?}"
            );
        }
        for label in hidden.split('|') {
            assert!(!labels.contains(&label), "{choice} shows {label}");
        }
    }
}

#[test]
fn a_model_is_picked_by_its_window_and_price_or_typed() {
    let mut driver = Driver::open("commented.toml");
    let screen = driver.keys(",↓⏎gpt-6-luna");
    assert!(
        screen.contains("922,000 tokens   $0.10 in   $0.50 out"),
        "{screen}"
    );

    for (keys, name) in [
        ("⏎", "gpt-6-luna"),
        ("⏎gpt-5.6⏎", "gpt-5.6"),
        ("⏎house model⏎", "house model"),
    ] {
        driver.keys(keys);
        assert_eq!(driver.app.preset().settings.text(Setting::Model), name);
    }
}

#[test]
fn a_setting_that_the_model_does_not_take_can_still_be_changed() {
    let mut driver = Driver::open("commented.toml");
    driver.keys(",unused⏎min p⏎0.05⏎");
    assert_eq!(
        driver.app.preset().settings.number(Setting::MinP),
        Some(0.05)
    );
}
