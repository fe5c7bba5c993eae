//! What each family's chat template adds to the texts of a request.

use super::facts::{ByModel, look_up};
use crate::assemble::{Framing, RoleFraming};
use crate::model::{ModelFacts, TokenizerName};
use crate::tokens::Encoding;

/// A reply of OpenAI's reasoning models opens with one token fewer.
const OPENAI_REASONING: Framing = Framing {
    request: 2,
    ..Framing::OPENAI
};

/// The models whose template is not the usual one for their tokenizer.
const BY_MODEL: ByModel<Framing> = &[
    ("*gemini*", template(1, 1, 1, 0)),
    ("*glm-4.7*|*glm-4p7*", template(1, 1, 2, 4)),
];

const fn template(system: usize, user: usize, assistant: usize, request: usize) -> Framing {
    let roles = RoleFraming {
        system,
        user,
        assistant,
    };
    Framing {
        roles: Some(roles),
        request,
    }
}

pub fn framing(encoding: Encoding, model: &str, facts: &ModelFacts) -> Framing {
    let is_openai = facts.tokenizer.as_deref() == Some(Encoding::O200k.name());
    match encoding {
        Encoding::Named(name) => {
            look_up(BY_MODEL, &model.to_lowercase()).unwrap_or(usual_template(name))
        }
        Encoding::O200k if is_openai && facts.thinks() => OPENAI_REASONING,
        _ => Framing::OPENAI,
    }
}

fn usual_template(name: TokenizerName) -> Framing {
    use TokenizerName as Name;
    match name {
        Name::Claude3 | Name::Claude4_7 | Name::Kimi => template(4, 4, 4, 3),
        Name::DeepSeek => template(0, 1, 3, 3),
        Name::Gemma3 | Name::Gemma4 => template(5, 5, 5, 4),
        Name::Glm4 => template(2, 2, 5, 3),
        Name::Glm5 => template(1, 1, 2, 4),
        // Its many fine-tunes have no template in common.
        Name::Llama2 => Framing::OPENAI,
        Name::Llama3 | Name::Llama4 => template(5, 5, 5, 5),
        Name::MistralV1 => template(2, 7, 1, 1),
        Name::MistralV3 | Name::Tekken | Name::TekkenV15 => template(2, 2, 1, 1),
        Name::Qwen2 | Name::Qwen3 | Name::Qwen3_5 => template(5, 5, 5, 3),
    }
}
