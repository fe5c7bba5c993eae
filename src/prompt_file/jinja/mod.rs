//! Jinja, run by minijinja with the defaults of Python's Jinja2.

mod names;
pub mod python;

use std::collections::BTreeMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{
    AutoEscape, Environment, Error, ErrorKind, OutputSpan, OutputSpanKind, UndefinedBehavior,
};
use serde_json::{Map, Value};

use super::rendering::{Rendering, SourcePlace, TemplateError};
use super::{MAX_DEPTH, MAX_OUTPUT, MAX_STEPS, with_lf};
use crate::model::{Includes, RenderedPart, Source, Text};
use names::JinjaNames;

/// The name of the prompt file's own template. No file can have it.
const MAIN: &str = "";

/// The templates of one rendering, by name.
type JinjaSources = BTreeMap<String, Text>;

#[derive(Default)]
pub struct JinjaOptions {
    pub keeps_final_newline: bool,
    /// It may include, import and extend the files beside it.
    pub reads_files: bool,
    /// One template that it may extend, with its name.
    pub base: Option<(String, Text)>,
}

/// A file that is nothing but a template makes one system message.
pub fn render_file(
    rendering: &mut Rendering,
    text: Text,
) -> Result<Vec<RenderedPart>, TemplateError> {
    let options = JinjaOptions {
        reads_files: true,
        ..JinjaOptions::default()
    };
    let values = rendering.values();
    let output = render(rendering, &text, values, options)?;
    Ok(vec![RenderedPart::message("system", output)])
}

pub fn render(
    rendering: &mut Rendering,
    body: &Text,
    values: Map<String, Value>,
    options: JinjaOptions,
) -> Result<Text, TemplateError> {
    let mut sources = JinjaSources::from([(MAIN.to_owned(), body.clone())]);
    sources.extend(options.base.clone());
    let mut environment = environment(&options, rendering.includes.clone());
    for (name, source) in &sources {
        if let Err(error) = environment.add_template_owned(name.clone(), source.to_string()) {
            return Err(explain(&error, &sources, &options));
        }
    }

    let context = minijinja::Value::from(Serde(&values));
    let run = |environment: &Environment| {
        let template = environment.get_template(MAIN)?;
        template.render_with_spans(context.clone())
    };
    let mut outcome = run(&environment);
    let mut names = JinjaNames::read(rendering, &environment, &mut sources, options.reads_files);

    // Where it fails only for want of a value, a second run that goes past such gaps shows the rest.
    if let Err(error) = &outcome
        && error.kind() != ErrorKind::OutOfFuel
        && let Some((name, place)) = missing_input(rendering, &names, error, &sources)
    {
        environment.set_undefined_behavior(UndefinedBehavior::Chainable);
        environment.set_unknown_method_callback(python::method_of_anything);
        let Ok(lenient) = run(&environment) else {
            let message = format!(
                "the template cannot run while the input \"{name}\" has no value; give it one with --vars FILE"
            );
            return Err(TemplateError::new(place, message));
        };

        rendering.report_required(&name, &place);
        names = JinjaNames::read(rendering, &environment, &mut sources, options.reads_files);
        outcome = Ok(lenient);
    }

    // An error in an included file is placed in that file, even if it never compiled.
    if let Err(error) = &outcome
        && let Some(name) = innermost(error).name()
        && !sources.contains_key(name)
        && let Ok(Some(text)) = rendering.include(name)
    {
        sources.insert(name.to_owned(), with_lf(text));
    }
    let (output, spans) = outcome.map_err(|error| explain(&error, &sources, &options))?;
    if output.len() > MAX_OUTPUT {
        return Err(TemplateError::too_large(SourcePlace::of(body, 0..0)));
    }
    Ok(with_origins(rendering, &output, &spans, &sources, &names))
}

fn environment(options: &JinjaOptions, includes: Includes) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(MAX_STEPS));
    environment.set_recursion_limit(2 * MAX_DEPTH);
    environment.set_debug(false);
    python::install(&mut environment);

    let mut syntax = SyntaxConfig::builder();
    syntax.keep_trailing_newline(options.keeps_final_newline);
    environment.set_syntax(syntax.build().expect("the usual delimiters"));

    if options.reads_files {
        environment.set_loader(move |name| match includes.read(name) {
            Ok(Some(text)) => Ok(Some(with_lf(Text::new(&text, Source::Item(0))).to_string())),
            Ok(None) => Ok(None),
            Err(cause) => {
                let message = format!("cannot read \"{name}\": {cause}");
                Err(Error::new(ErrorKind::InvalidOperation, message))
            }
        });
    }
    environment
}

/// The error itself, and not the includes and blocks that it passed through.
fn innermost(mut error: &Error) -> &Error {
    while let Some(cause) = std::error::Error::source(error)
        && let Some(cause) = cause.downcast_ref::<Error>()
        && cause.name().is_some()
    {
        error = cause;
    }
    error
}

fn place_of(error: &Error, sources: &JinjaSources) -> SourcePlace {
    let Some(source) = sources.get(error.name().unwrap_or(MAIN)) else {
        return SourcePlace::default();
    };
    let bytes = error.range().unwrap_or_else(|| {
        let lines_above = error.line().unwrap_or(1).saturating_sub(1);
        let lines = source.split_inclusive('\n').take(lines_above);
        let start = lines.map(str::len).sum();
        start..start
    });
    SourcePlace::of(source, bytes)
}

fn explain(error: &Error, sources: &JinjaSources, options: &JinjaOptions) -> TemplateError {
    let error = innermost(error);
    let place = place_of(error, sources);
    let message = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => return TemplateError::too_large(place),
        (ErrorKind::TemplateNotFound, _) if !options.reads_files => {
            "Prompty has no includes; put the text in this file, or in an input's ${file:…}"
                .to_owned()
        }
        (ErrorKind::TemplateNotFound, Some(detail)) => {
            format!("{detail}; it must be in the prompt's folder")
        }
        (ErrorKind::InvalidOperation, Some(detail)) => detail.to_owned(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    };
    TemplateError::new(place, message)
}

/// An input with no value that the failing tag reads.
fn missing_input(
    rendering: &mut Rendering,
    names: &JinjaNames,
    error: &Error,
    sources: &JinjaSources,
) -> Option<(String, SourcePlace)> {
    let error = innermost(error);
    let inputs = names.inputs_in_tag(error.name()?, error.range()?.start);
    let name = inputs.iter().find(|name| !rendering.has_value(name))?;
    Some((name.clone(), place_of(error, sources)))
}

/// What an expression prints belongs to the first input with a value that it reads.
fn with_origins(
    rendering: &mut Rendering,
    output: &str,
    spans: &[OutputSpan],
    sources: &JinjaSources,
    names: &JinjaNames,
) -> Text {
    let mut text = Text::default();
    for span in spans {
        let unclaimed = &output[text.len()..span.output_range().start];
        text.push(unclaimed, SourcePlace::default().origin());

        let printed = &output[span.output_range()];
        let bytes = span.source_range();
        let source = sources.get(span.name()).unwrap_or(&sources[MAIN]);
        let written = source.get(bytes.clone()).unwrap_or_default();
        if span.kind() == OutputSpanKind::Raw && written == printed {
            text.append_range(source, bytes);
            continue;
        }

        // A tag that chooses between texts of its own prints the template's words.
        let is_literal = ['"', '\''].iter().any(|quote| {
            printed.len() < written.len() && written.contains(&format!("{quote}{printed}{quote}"))
        });
        let inputs = names.inputs_in_tag(span.name(), bytes.start);
        let origin = match inputs.iter().find(|name| rendering.has_value(name)) {
            Some(name) if !is_literal => rendering.value_origin(name),
            _ => SourcePlace::of(source, bytes).origin(),
        };
        text.push(printed, origin);
    }

    text.push(&output[text.len()..], SourcePlace::default().origin());
    text
}
