//! Lets `wavedeck ask` run without a permission prompt, and nothing else with it.

use std::path::{Path, PathBuf};

use super::event::Event;
use super::user_rules::UserRules;
use crate::files;

const PROGRAM: &str = "wavedeck";

/// The options of `ask` that take a value. Those that name another folder are left to a prompt.
const VALUE_OPTIONS: [&str; 5] = ["--from", "--kind", "--body", "--option", "--team"];

/// Whether the call runs this very program's `ask` and nothing else, and no rule of the user's objects.
pub fn is_allowed(event: &Event) -> bool {
    // Clients too old to give their pid let a hook's "allow" overrule the user's own rules.
    if event.is_prompt || event.client_pid.is_none() {
        return false;
    }
    let Some(command) = event.command() else {
        return false;
    };
    if !command.contains(PROGRAM) {
        return false;
    }
    if event.tool != "Bash" || !has_only_plain_inputs(event) || event.input.is_ambiguous() {
        return false;
    }
    let Some(words) = literal_words(command) else {
        return false;
    };
    let [program, subcommand, arguments @ ..] = &words[..] else {
        return false;
    };
    if subcommand != "ask" || !are_own_arguments(arguments) || !is_this_program(program) {
        return false;
    }
    let rules = UserRules::read(event);
    !rules.restrict_command(command) && !rules.restrict_command(&words.join(" "))
}

/// Whether a command asks for nothing special, such as running outside the sandbox.
pub fn has_only_plain_inputs(event: &Event) -> bool {
    event.input.fields().iter().all(|(key, _)| {
        matches!(
            key.as_str(),
            "command" | "description" | "timeout" | "run_in_background"
        )
    })
}

/// The words of one simple command in which a shell has nothing to expand, redirect or run.
/// Only what is known to be literal in both bash and zsh passes; a general splitter would not say.
pub fn literal_words(command: &str) -> Option<Vec<String>> {
    if command.contains('\0') {
        return None;
    }
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = command.trim_matches([' ', '\t', '\n']).chars();
    while let Some(next) = chars.next() {
        match next {
            ' ' | '\t' => {
                if let Some(word) = word.take() {
                    words.push(word);
                }
            }
            '\\' => match chars.next()? {
                '\n' => {}
                escaped => word.get_or_insert_default().push(escaped),
            },
            '\'' => {
                let (quoted, rest) = chars.as_str().split_once('\'')?;
                word.get_or_insert_default().push_str(quoted);
                chars = rest.chars();
            }
            '"' => read_double_quoted(&mut chars, word.get_or_insert_default())?,
            // zsh expands a word that starts with `=`.
            '=' => word.as_mut()?.push(next),
            _ if next.is_alphanumeric() || "-_./:,+@%".contains(next) => {
                word.get_or_insert_default().push(next);
            }
            _ => return None,
        }
    }
    if let Some(word) = word {
        words.push(word);
    }
    Some(words)
}

/// Reads up to the closing quote. `None` if there is none, or if the shell would expand something.
fn read_double_quoted(chars: &mut std::str::Chars, word: &mut String) -> Option<()> {
    loop {
        match chars.next()? {
            '"' => return Some(()),
            '$' | '`' => return None,
            '\\' => match chars.next()? {
                '\n' => {}
                escaped @ ('"' | '\\' | '$' | '`') => word.push(escaped),
                other => word.extend(['\\', other]),
            },
            other => word.push(other),
        }
    }
}

fn are_own_arguments(arguments: &[String]) -> bool {
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if VALUE_OPTIONS.contains(&argument.as_str()) {
            arguments.next();
        } else if argument.starts_with('-') {
            let name = argument.split('=').next().unwrap_or_default();
            if !VALUE_OPTIONS.contains(&name) && !matches!(name, "--wait" | "--help") {
                return false;
            }
        }
    }
    true
}

fn is_this_program(word: &str) -> bool {
    if word == PROGRAM {
        return first_on_path().is_some_and(|found| files::is_this_program(&found));
    }
    let path = Path::new(word);
    path.is_absolute() && files::is_this_program(path)
}

/// `None` also when a relative folder comes first, since that depends on where the shell stands.
fn first_on_path() -> Option<PathBuf> {
    for folder in std::env::split_paths(&std::env::var_os("PATH")?) {
        if folder.is_relative() {
            return None;
        }
        let program = folder.join(PROGRAM);
        if program.is_file() {
            return Some(program);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

    use super::*;

    #[test]
    fn quotes_and_continued_lines_are_literal() {
        let command = "wavedeck ask \"Why; and \\$5?\" \\\n  --body='a $(b)\n`c`' it\\'s ''\n";
        let words = [
            "wavedeck",
            "ask",
            "Why; and $5?",
            "--body=a $(b)\n`c`",
            "it's",
            "",
        ];
        assert_eq!(literal_words(command).unwrap(), words);
    }

    #[test]
    fn whatever_a_shell_would_act_on_is_not() {
        for rest in [
            "a; b",
            "a && b",
            "a | b",
            "a &",
            "a\nb",
            "a\rb",
            "$(b)",
            "\"$(b)\"",
            "\"`b`\"",
            "`b`",
            "$A",
            "$'a'",
            "a > b",
            "a < b",
            "<(b)",
            "a*",
            "a?",
            "{a,b}",
            "~",
            "=b",
            "# a",
            "'a",
            "\"a",
            "a\\",
            "\"a\\\\\"; b",
            "'a\0'",
        ] {
            assert_eq!(
                literal_words(&format!("wavedeck ask {rest}")),
                None,
                "{rest}"
            );
        }
    }

    #[test]
    fn bash_reads_the_same_words() {
        let rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut runner = TestRunner::new_with_rng(Config::with_cases(1500), rng);
        let checked = runner.run(&r#"[a '"\\\n$;=]{0,9}"#, |rest| {
            if let Some(words) = literal_words(&format!("x {rest} y")) {
                let printed = std::process::Command::new("/bin/bash")
                    .env_clear()
                    .args(["-c", &format!("printf '%s\\0' x {rest} y")])
                    .output()?;
                prop_assert_eq!(String::from_utf8(printed.stdout)?, words.join("\0") + "\0");
            }
            Ok(())
        });
        checked.unwrap();
    }
}
