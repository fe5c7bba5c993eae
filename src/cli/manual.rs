//! `completions` and `man`, from the same definitions as `--help`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::arguments::Arguments;
use super::{Failure, output};

pub fn completions(shell: Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "promptree", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}

pub fn page(path: &[String]) -> Result<(), Failure> {
    let mut root = Arguments::command();
    root.build();
    let command = path.iter().try_fold(&root, |command, name| {
        command
            .find_subcommand(name)
            .ok_or_else(|| Failure::Unusable(format!("there is no command \"{name}\"")))
    })?;
    let mut page = Vec::new();
    clap_mangen::Man::new(command.clone())
        .render(&mut page)
        .map_err(|error| Failure::Unusable(error.to_string()))?;
    output::print(&String::from_utf8_lossy(&page))
}

#[cfg(test)]
mod tests {
    use clap::{Arg, Command};

    use super::*;

    fn spelling(argument: &Arg) -> String {
        let values = argument
            .get_possible_values()
            .iter()
            .map(|value| value.get_name().to_owned())
            .collect::<Vec<_>>();
        let name = argument
            .get_value_names()
            .map_or(argument.get_id().as_str().to_uppercase(), |names| {
                names[0].to_string()
            });
        let value = if values.is_empty() || values.len() > 5 {
            name
        } else {
            values.join("\\|")
        };
        match (argument.get_long(), argument.get_action().takes_values()) {
            (None, _) => value,
            (Some(long), false) => format!("--{long}"),
            (Some(long), true) => format!("--{long} {value}"),
        }
    }

    fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
        let row = |argument: &Arg| {
            let short = argument
                .get_short()
                .map_or(String::new(), |short| format!("`-{short}`, "));
            let help = argument
                .get_help()
                .map(|help| help.to_string().replace('|', "\\|").replace('<', "\\<"));
            format!(
                "| {short}`{}` | {} |\n",
                spelling(argument),
                help.unwrap_or_default()
            )
        };
        let rows: String = arguments
            .filter(|argument| !argument.is_hide_set())
            .map(row)
            .collect();
        if rows.is_empty() {
            rows
        } else {
            format!("\n| Argument | Meaning |\n|---|---|\n{rows}")
        }
    }

    fn sections(command: &Command, path: &str) -> String {
        let section = |command: &Command| {
            let path = format!("{path} {}", command.get_name());
            if command.has_subcommands() {
                return sections(command, &path);
            }
            let usage =
                command
                    .get_positionals()
                    .map(|argument| match argument.is_required_set() {
                        true => format!(" {}", spelling(argument).replace("\\|", "|")),
                        false => format!(" [{}]", spelling(argument)),
                    });
            let explained = command
                .get_arguments()
                .filter(|argument| !argument.is_positional() || argument.get_help().is_some());
            let about = command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default();
            format!(
                "\n## `{}{}`\n\n{about}.\n{}",
                path.trim(),
                usage.collect::<String>(),
                table(explained)
            )
        };
        command
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
            .map(section)
            .collect()
    }

    #[test]
    fn no_two_flags_clash() {
        Arguments::command().debug_assert();
    }

    #[test]
    fn the_reference_lists_every_command_and_flag() {
        let root = Arguments::command();
        let shared = table(
            root.get_arguments()
                .filter(|argument| argument.is_global_set()),
        );
        crate::generated(
            "reference.md",
            &format!(
                "## Flags that every command takes\n{shared}{}",
                sections(&root, "")
            ),
        );
    }
}
