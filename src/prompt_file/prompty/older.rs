//! Prompty's first generation: `sample`, `model.configuration` and `model.parameters`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::references::{read_file, resolved};
use super::{read, run_template};
use crate::model::{InputDeclaration, RenderedPart, Text, ValueSource};
use crate::prompt_file::header::{FileHeader, members, words};
use crate::prompt_file::jinja::JinjaOptions;
use crate::prompt_file::rendering::{Rendering, SourcePlace, TemplateError};
use crate::prompt_file::with_lf;

const ROLES: [&str; 4] = ["assistant", "function", "system", "user"];

static ROLE_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"(?im)^\s*#?\s*({})\s*(:)\s*\n", ROLES.join("|"));
    Regex::new(&pattern).expect("a valid pattern")
});
static IMAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"!\[[^\]]*\]\([^"\n]*?\)"#).expect("a valid pattern"));

pub fn render(
    rendering: &mut Rendering,
    header: &FileHeader,
    body: Text,
) -> Result<Vec<RenderedPart>, TemplateError> {
    // A base gives whatever this file leaves out, and a template to extend.
    let mut options = JinjaOptions::default();
    if let Some(name) = header.keys["base"].as_str() {
        let base = with_lf(rendering.require(name, header.place(&["base"]))?);
        let (base_header, base_body) = read(&base)?;
        read_model(rendering, &base_header)?;
        read_sample(rendering, &base_header)?;

        let file_name = name.rsplit('/').next().unwrap_or(name);
        options.base = Some((file_name.to_owned(), base_body));
    }
    read_model(rendering, header)?;
    let sample = read_sample(rendering, header)?;
    declare_inputs(rendering, header, &sample);

    let template = &header.keys["template"];
    let language = match template {
        Value::Object(_) => template["type"].as_str().unwrap_or("mustache"),
        _ => words(template),
    };
    let values = rendering.values();
    let output = run_template(rendering, header, language, &body, values, options)?;

    if let Some(image) = IMAGE.find(&output) {
        let place = SourcePlace::of(&output, image.range());
        rendering.report_unsent("the picture that this links to", &place);
    }
    split(rendering, &output)
}

fn read_model(rendering: &mut Rendering, header: &FileHeader) -> Result<(), TemplateError> {
    for key in ["name", "azure_deployment"] {
        let name = resolved(rendering, header, &["model", "configuration", key])?;
        if !words(&name).is_empty() {
            rendering.set_model(words(&name));
            break;
        }
    }
    let provider = resolved(rendering, header, &["model", "configuration", "type"])?;
    rendering.set_provider(words(&provider));

    let parameters = resolved(rendering, header, &["model", "parameters"])?;
    rendering.set_parameters(&parameters, header, "parameters");
    Ok(())
}

/// The sample is a map, or a file that holds one.
fn read_sample(rendering: &mut Rendering, header: &FileHeader) -> Result<Value, TemplateError> {
    let mut sample = resolved(rendering, header, &["sample"])?;
    if let Some(name) = sample.as_str().filter(|name| name.ends_with(".json")) {
        sample = read_file(rendering, name, &header.place(&["sample"]))?;
    }

    trim_texts(&mut sample);
    for (name, value) in members(&sample) {
        rendering.fall_back(name, value.clone(), ValueSource::Sample);
    }
    Ok(sample)
}

/// The library trims every text in the front matter.
fn trim_texts(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.trim().to_owned(),
        Value::Array(items) => items.iter_mut().for_each(trim_texts),
        Value::Object(members) => members.values_mut().for_each(trim_texts),
        _ => {}
    }
}

/// An input may have a `default`, which the library never uses.
fn declare_inputs(rendering: &mut Rendering, header: &FileHeader, sample: &Value) {
    for (name, input) in members(&header.keys["inputs"]) {
        let declaration = InputDeclaration {
            kind: words(&input["type"]).to_owned(),
            description: words(&input["description"]).to_owned(),
            is_optional: false,
            offset: header.place(&["inputs", name]).bytes.start,
        };
        rendering.declare(name, declaration);
    }

    for (name, _) in members(sample) {
        let declaration = InputDeclaration {
            offset: header.place(&["sample", name]).bytes.start,
            ..InputDeclaration::default()
        };
        rendering.declare(name, declaration);
    }
}

/// The library drops the blank pieces, and then takes the rest for a role and a text in turn.
fn split(rendering: &mut Rendering, output: &Text) -> Result<Vec<RenderedPart>, TemplateError> {
    let mut pieces: Vec<&str> = Vec::new();
    let mut start = 0;
    for line in ROLE_LINE.captures_iter(output) {
        let (Some(role), Some(colon)) = (line.get(1), line.get(2)) else {
            continue;
        };
        pieces.push(output[start..line.get_match().start()].trim());
        pieces.push(role.as_str());
        start = line.get_match().end();

        // A loop over the history prints only the role from a value, as in `{{turn.role}}:`.
        if let Some(name) = rendering.input_behind(output.origin_at(colon.start())) {
            let name = name.to_owned();
            rendering.report_role_in_value(&name);
        }
    }
    pieces.push(output[start..].trim());
    pieces.retain(|piece| !piece.is_empty());

    let is_role = |piece: &str| ROLES.iter().any(|role| piece.eq_ignore_ascii_case(role));
    let Some(first) = pieces.first() else {
        return Err(TemplateError::at(
            output,
            0..0,
            "the template comes to no text",
        ));
    };
    if !is_role(first) {
        pieces.insert(0, "system");
    }
    pieces.pop_if(|last| is_role(last));

    if pieces.len() % 2 == 1 {
        let is_empty = |index: &usize| is_role(pieces[*index]) && is_role(pieces[index + 1]);
        let empty = (0..pieces.len() - 1).find(is_empty).unwrap_or(0);
        let next_role = output.part(pieces[(empty + 1).min(pieces.len() - 1)]);
        let place = SourcePlace::of(&next_role, 0..next_role.len());

        // If that may be for want of a value, the other messages can still be shown and counted.
        let Some(name) = rendering.first_missing_input() else {
            let message = "the role above this one has no text, which the older Prompty refuses";
            return Err(TemplateError::new(place, message));
        };
        rendering.report_required(&name, &rendering.place_of_use(&name));
        pieces.remove(empty);
    }

    let pairs = pieces.chunks_exact(2);
    Ok(pairs
        .map(|pair| RenderedPart::message(&pair[0].to_lowercase(), output.part(pair[1])))
        .collect())
}
