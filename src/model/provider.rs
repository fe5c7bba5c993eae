//! A provider's name, and how SillyTavern's files spell it. Everything else about a provider is in `provider/table.rs`.

use std::fmt;

/// Any name is a provider, so that a preset for one that we do not know still opens and saves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Provider(String);

/// A provider that SillyTavern calls something else.
struct TavernSpelling {
    name: &'static str,
    /// The value of `chat_completion_source`.
    source: &'static str,
    /// What comes before `_model` in the key for its model.
    model_key: &'static str,
    /// The source in old presets.
    old_source: Option<&'static str>,
}

const TAVERN_SPELLINGS: [TavernSpelling; 3] = [
    TavernSpelling {
        name: "anthropic",
        source: "claude",
        model_key: "claude",
        old_source: None,
    },
    TavernSpelling {
        name: "gemini",
        source: "makersuite",
        model_key: "google",
        old_source: Some("palm"),
    },
    TavernSpelling {
        name: "mistral",
        source: "mistralai",
        model_key: "mistralai",
        old_source: None,
    },
];

/// What prompt files call a provider, as in `googleai/gemini-2.5-flash`, and our name for it.
const PROMPT_FILE_SPELLINGS: [(&str, &str); 11] = [
    ("openai", "openai"),
    ("anthropic", "anthropic"),
    ("googleai", "gemini"),
    ("google-genai", "gemini"),
    ("vertexai", "vertexai"),
    ("azure", "azure_openai"),
    ("azure_openai", "azure_openai"),
    ("deepseek", "deepseek"),
    ("mistral-ai", "mistral"),
    ("xai", "xai"),
    ("groq", "groq"),
];

impl Provider {
    /// The provider that a prompt file means by this name, if it is one that is known.
    pub fn in_prompt_file(spelling: &str) -> Option<Self> {
        let mut spellings = PROMPT_FILE_SPELLINGS.iter();
        let (_, name) = spellings.find(|(known, _)| *known == spelling)?;
        Some(Self::from(*name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Its name as SillyTavern's chat completion source.
    pub fn tavern_source(&self) -> &str {
        match self.tavern_spelling() {
            Some(spelling) => spelling.source,
            None => &self.0,
        }
    }

    /// What comes before `_model` in SillyTavern's key for its model.
    pub fn tavern_model_key(&self) -> &str {
        match self.tavern_spelling() {
            Some(spelling) => spelling.model_key,
            None => &self.0,
        }
    }

    fn tavern_spelling(&self) -> Option<&'static TavernSpelling> {
        TAVERN_SPELLINGS
            .iter()
            .find(|spelling| spelling.name == self.0)
    }
}

impl Default for Provider {
    fn default() -> Self {
        Self::from("openai")
    }
}

/// Takes any of a provider's spellings.
impl From<&str> for Provider {
    fn from(name: &str) -> Self {
        for spelling in &TAVERN_SPELLINGS {
            if name == spelling.source
                || name == spelling.model_key
                || Some(name) == spelling.old_source
            {
                return Self(spelling.name.to_owned());
            }
        }
        Self(name.to_owned())
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Provider;

    #[test]
    fn every_spelling_names_the_same_provider() {
        for spelling in ["gemini", "makersuite", "google", "palm"] {
            let provider = Provider::from(spelling);
            assert_eq!(provider.as_str(), "gemini");
            assert_eq!(provider.tavern_source(), "makersuite");
            assert_eq!(provider.tavern_model_key(), "google");
        }
        assert_eq!(Provider::from("groq").tavern_source(), "groq");
    }

    #[test]
    fn providers_sort_by_name() {
        let mut providers = ["openai", "groq", "claude"].map(Provider::from);
        providers.sort();
        assert_eq!(
            providers,
            ["anthropic", "groq", "openai"].map(Provider::from)
        );
    }
}
