//! `completions` and `man`, from the same definitions as `--help`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::arguments::Cli;
use super::{Failure, output};

pub fn completions(shell: Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "promptree", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}

pub fn page(path: &[String]) -> Result<(), Failure> {
    let mut root = Cli::command();
    root.build();

    let mut command = &root;
    for name in path {
        let Some(subcommand) = command.find_subcommand(name) else {
            return Err(Failure::Unusable(format!("there is no command \"{name}\"")));
        };
        command = subcommand;
    }

    let mut page = Vec::new();
    clap_mangen::Man::new(command.clone())
        .render(&mut page)
        .map_err(Failure::unusable)?;
    output::print(&String::from_utf8_lossy(&page))
}

#[cfg(test)]
mod tests {
    use clap::{Arg, Command};

    use super::*;

    /// The values that an argument takes if they are few, and else its placeholder.
    fn value_name(argument: &Arg) -> String {
        let values = argument.get_possible_values();
        if (1..=5).contains(&values.len()) {
            let names: Vec<&str> = values.iter().map(|value| value.get_name()).collect();
            return names.join("|");
        }

        match argument.get_value_names() {
            Some(names) => names[0].to_string(),
            None => argument.get_id().as_str().to_uppercase(),
        }
    }

    fn spelling(argument: &Arg) -> String {
        let value = value_name(argument);
        match argument.get_long() {
            None => value,
            Some(long) if argument.get_action().takes_values() => format!("--{long} {value}"),
            Some(long) => format!("--{long}"),
        }
    }

    fn item(argument: &Arg) -> String {
        let short = match argument.get_short() {
            Some(short) => format!("`-{short}`, "),
            None => String::new(),
        };
        let help = match argument.get_help() {
            Some(help) => help.to_string().replace('<', "\\<"),
            None => String::new(),
        };
        let line = format!("- {short}`{}` {help}", spelling(argument));
        format!("{}\n", line.trim_end())
    }

    fn list<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
        let rows: String = arguments
            .filter(|argument| !argument.is_hide_set())
            .map(item)
            .collect();
        if rows.is_empty() {
            rows
        } else {
            format!("\n{rows}")
        }
    }

    fn section(command: &Command, path: &str) -> String {
        let mut usage = path.trim().to_owned();
        for argument in command.get_positionals() {
            if argument.is_required_set() {
                usage += &format!(" {}", spelling(argument));
            } else {
                usage += &format!(" [{}]", spelling(argument));
            }
        }

        let about = command.get_about().cloned().unwrap_or_default();
        // The page's introduction explains the arguments that many commands share.
        let explained = command.get_arguments().filter(|argument| {
            let is_shared = ["PRESET", "ITEM", "CHAT", "GROUP", "BOOK", "UID", "--json"]
                .contains(&&*spelling(argument));
            !is_shared && (!argument.is_positional() || argument.get_help().is_some())
        });
        if command
            .get_arguments()
            .any(|argument| argument.get_id() == "json")
        {
            usage += " [--json]";
        }
        format!("\n**`{usage}`** {about}.\n{}", list(explained))
    }

    fn sections(parent: &Command, path: &str) -> String {
        let mut text = String::new();
        for command in parent.get_subcommands() {
            if command.is_hide_set() {
                continue;
            }
            let path = format!("{path} {}", command.get_name());
            if command.has_subcommands() {
                text += &sections(command, &path);
            } else {
                text += &section(command, &path);
            }
        }
        text
    }

    #[test]
    fn no_two_flags_clash() {
        Cli::command().debug_assert();
    }

    #[test]
    fn the_reference_lists_every_command_and_flag() {
        let root = Cli::command();
        let shared = list(
            root.get_arguments()
                .filter(|argument| argument.is_global_set()),
        );
        crate::generated(
            "commands.md",
            &format!(
                "## Flags that every command takes\n{shared}\n## Each command\n{}",
                sections(&root, "")
            ),
        );
    }
}
