//! Tags that a model reads as one token wherever they stand, such as `<think>`.
//!
//! Those for pictures, sound and filling in code are left out. Meta's and Mistral's packages read every tag as text.

/// Each row is a token's id, and the spellings of that token and of those that follow it.
pub type AddedTokens = &'static [(u32, &'static str)];

pub const DEEPSEEK: AddedTokens = &[
    (0, "<｜begin▁of▁sentence｜> <｜end▁of▁sentence｜>"),
    (128_803, "<｜User｜> <｜Assistant｜> <|EOT|>"),
    (128_821, "<think> </think>"),
];

/// Gemma 3 has the pieces and merges of Gemma 4, and differs from it in these alone.
pub const GEMMA3: AddedTokens = &[
    (105, "<start_of_turn> <end_of_turn>"),
    (
        168,
        "<table> <caption> <thead> <tbody> <tfoot> <tr> <th> <td> \
     </table> </caption> </thead> </tbody> </tfoot> </tr> </th> </td> \
     <h1> <h2> <h3> <h4> <h5> <h6> <blockquote> </h1> </h2> </h3> </h4> </h5> </h6> </blockquote> \
     <strong> <em> <b> <i> <u> <s> <sub> <sup> <code> </strong> </em> </b> </i> </u> </s> </sub> </sup> </code> \
     <a> <html> <body> <img> <span> <bbox> <ul> <li> <div> <iframe> <footer> \
     </a> </html> </body> </img> </span> </bbox> </ul> </li> </div> </iframe> </footer>",
    ),
];

pub const GEMMA4: AddedTokens = &[
    (98, "<|think|>"),
    (100, "<|channel> <channel|>"),
    (105, "<|turn> <turn|>"),
];

const GLM_ROLES: &str = "<|endoftext|> [MASK] [gMASK] [sMASK] <sop> <eop> <|system|> <|user|> <|assistant|> <|observation|>";
const GLM_TAGS: &str = "<think> </think> <tool_call> </tool_call> <tool_response> </tool_response> \
                        <arg_key> </arg_key> <arg_value> </arg_value> /nothink";
pub const GLM4: AddedTokens = &[(151_329, GLM_ROLES), (151_350, GLM_TAGS)];
pub const GLM5: AddedTokens = &[(154_820, GLM_ROLES), (154_841, GLM_TAGS)];

pub const KIMI: AddedTokens = &[
    (163_586, "<|im_end|> <|im_user|> <|im_assistant|>"),
    (163_594, "<|im_system|>"),
    (163_601, "<|im_middle|>"),
];

const QWEN_ROLES: &str = "<|endoftext|> <|im_start|> <|im_end|>";
const QWEN_CALLS: &str = "<tool_call> </tool_call>";
const QWEN_TAGS: &str = "<tool_response> </tool_response> <think> </think>";
pub const QWEN2: AddedTokens = &[(151_643, QWEN_ROLES), (151_657, QWEN_CALLS)];
pub const QWEN3: AddedTokens = &[
    (151_643, QWEN_ROLES),
    (151_657, QWEN_CALLS),
    (151_665, QWEN_TAGS),
];
pub const QWEN3_5: AddedTokens = &[
    (248_044, QWEN_ROLES),
    (248_058, QWEN_CALLS),
    (248_066, QWEN_TAGS),
];
