//! Holds what a template reads against what its header declares and what the scene gives.

use super::rendering::{Rendering, SourcePlace, UseKind};
use crate::model::{Diagnostic, ProblemCode, PromptFileRole, PromptInput};
use crate::spelling;

/// With more names than this, looking for the one that was meant would take long.
const MAX_SUGGESTED: usize = 200;

pub fn check_inputs(rendering: &mut Rendering) {
    let inputs = &rendering.output.inputs;
    let declared: Vec<&str> = inputs
        .iter()
        .filter(|input| input.declared.is_some())
        .map(|input| input.name.as_str())
        .collect();

    let mut problems = Vec::new();
    let mut remarks = Vec::new();
    for input in inputs {
        problems.extend(missing(rendering, input));
        remarks.extend(unused(rendering, input));
        remarks.extend(undeclared(rendering, input, &declared));
    }

    for name in rendering.turn.value_names() {
        let is_read = rendering.uses_everything || rendering.uses.contains_key(name);
        if is_read || declared.contains(&name.as_str()) {
            continue;
        }
        let message = format!("a value is given for \"{name}\", and the template never reads it");
        let problem = rendering.problem(ProblemCode::InputUnused, &SourcePlace::default(), message);
        // One file of values may serve many prompts, while a `--set` is meant for this one.
        if rendering.turn.slots.contains_key(name) {
            problems.push(problem);
        } else {
            remarks.push(problem);
        }
    }

    rendering.output.problems.extend(problems);
    rendering.output.remarks.extend(remarks);
}

fn missing(rendering: &Rendering, input: &PromptInput) -> Option<Diagnostic> {
    let name = &input.name;
    let used = rendering.uses.get(name)?;
    let outcome = match used.kind {
        _ if input.value.is_some() => return None,
        UseKind::Possible | UseKind::Tested => return None,
        UseKind::Printed => "it comes to nothing",
        UseKind::Replaced => "its tag is sent as written",
    };

    let message = format!(
        "the input \"{name}\" has no value, so {outcome}; give it one with --vars FILE or --set {name}=VALUE"
    );
    let is_optional = input.declared.as_ref().is_some_and(|own| own.is_optional);
    // A partial gets its values from whatever includes it.
    let is_partial = PromptFileRole::of_name(&rendering.rows[0].name) == PromptFileRole::Partial;
    let problem = rendering.problem(ProblemCode::InputMissing, &used.first, message);
    Some(problem.only_a_hint_if(is_optional || is_partial))
}

fn unused(rendering: &Rendering, input: &PromptInput) -> Option<Diagnostic> {
    let name = &input.name;
    let declared = input.declared.as_ref()?;
    if rendering.uses_everything || rendering.uses.contains_key(name) {
        return None;
    }

    let message = format!("the input \"{name}\" is declared, and the template never reads it");
    let place = SourcePlace::in_file(declared.offset);
    Some(rendering.problem(ProblemCode::InputUnused, &place, message))
}

/// A file that declares no input at all has chosen not to.
fn undeclared(rendering: &Rendering, input: &PromptInput, declared: &[&str]) -> Option<Diagnostic> {
    let name = &input.name;
    let used = rendering.uses.get(name)?;
    if input.declared.is_some() || declared.is_empty() {
        return None;
    }

    let mut message = format!("the template reads \"{name}\", which the file does not declare");
    if rendering.output.inputs.len() <= MAX_SUGGESTED
        && let Some(meant) = spelling::nearest(name, declared.iter().copied())
    {
        message += &format!("; did you mean \"{meant}\"?");
    }
    Some(rendering.problem(ProblemCode::InputUndeclared, &used.first, message))
}

impl Rendering<'_> {
    /// Warns that a value holds what the format takes for the start of a message.
    pub fn report_role_in_value(&mut self, name: &str) {
        let message = format!(
            "the value of \"{name}\" starts a new message, so whoever writes it can speak in any role"
        );
        self.report(ProblemCode::RoleInValue, &self.place_of_use(name), message);
    }
}
