//! A rough reading of a shell command line, to tell a person more about it or to stop it at a gate.
//!
//! Nothing is allowed on this reading, since only a shell knows what a line will do.

/// Words that come before the program that a simple command runs.
const PREFIXES: [&str; 17] = [
    "if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "timeout", "nice",
    "nohup", "stdbuf", "env", "xargs", "command",
];

/// The simple commands in a line, those in `$(…)` and backticks included, each without the
/// keywords, variable assignments and wrappers before its program.
pub fn simple_commands(line: &str) -> Vec<&str> {
    let mut commands = Vec::new();
    let mut quote = None;
    let mut start = 0;
    for (at, next) in line.char_indices() {
        let substitutes = next == '`' || (next == '(' && line[..at].ends_with('$'));
        let ends_command = match quote {
            None => ";&|\n()`".contains(next),
            Some('"') => substitutes || next == ')',
            Some(_) => false,
        };
        if ends_command {
            commands.push(without_prefixes(&line[start..at]));
            start = at + 1;
        } else if quote == Some(next) {
            quote = None;
        } else if quote.is_none() && (next == '"' || next == '\'') {
            quote = Some(next);
        }
    }
    commands.push(without_prefixes(&line[start..]));
    commands.retain(|command| !command.is_empty());
    commands
}

/// The words of each simple command. A script or a line that is given to a shell counts as run.
pub fn words_of_commands(line: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut lines = vec![line.replace("\\\n", " ")];
    while let Some(line) = lines.pop() {
        for command in simple_commands(&line) {
            // A substitution cuts a command in two, and leaves each part with half a pair of quotes.
            let mut words = shlex::split(command).unwrap_or_else(|| {
                let words = command.split_whitespace();
                words.map(|word| word.replace(['"', '\''], "")).collect()
            });
            let program = words.first().and_then(|path| path.rsplit('/').next());
            if matches!(program, Some("bash" | "sh" | "zsh")) {
                let options = words[1..].iter().take_while(|word| word.starts_with('-'));
                let skipped = 1 + options.count();
                words.drain(..skipped);
                lines.extend(words.first().cloned());
            }
            commands.push(words);
        }
    }
    commands
}

fn without_prefixes(command: &str) -> &str {
    let mut rest = command.trim();
    while let Some((word, after)) = rest.split_once(char::is_whitespace) {
        // No program's name starts like this, so it is a wrapper's option or its duration.
        let is_wrapper_argument = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        if !PREFIXES.contains(&word) && !word.contains('=') && !is_wrapper_argument {
            break;
        }
        rest = after.trim_start();
    }
    rest
}

/// The words of a line that could be paths, in order. A quoted word counts both whole and in
/// pieces, since it may be a script for another shell.
pub fn possible_paths(line: &str) -> Vec<String> {
    const LONGEST_PATH: usize = 4096;
    let is_separator = |c: char| c.is_whitespace() || "<>;&|=()`'\"".contains(c);
    let words = shlex::split(line).unwrap_or_else(|| vec![line.to_owned()]);
    let mut paths = Vec::new();
    for word in &words {
        paths.push(word.as_str());
        for piece in word.split(is_separator) {
            paths.push(piece);
            // A short option with its value attached, as in `-oout/file`.
            if piece.starts_with('-') {
                paths.extend(piece.get(2..));
            }
        }
    }
    paths.retain(|path| (1..LONGEST_PATH).contains(&path.len()));
    paths.dedup();
    paths.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_found_wherever_the_shell_would_run_it() {
        for (line, is_found) in [
            ("make && git push", true),
            ("CI=1 git push", true),
            ("timeout -k 5 60 git push", true),
            ("(cd sub; git push)", true),
            ("if true; then git push; fi", true),
            ("echo $(git push)", true),
            ("echo \"`git push`\"", true),
            ("echo git push", false),
            ("echo 'a; git push'", false),
            ("echo '$(git push)'", false),
        ] {
            let found = simple_commands(line).contains(&"git push");
            assert_eq!(found, is_found, "{line}");
        }
    }

    #[test]
    fn a_path_is_found_inside_scripts_options_and_redirections() {
        for line in [
            "echo x >link/f",
            "sh -c 'echo x > link/f'",
            "cc -olink/f a.c",
            "tool --out=link/f",
            "echo \"$(cat link/f)\"",
            "echo 'unclosed link/f",
        ] {
            assert!(
                possible_paths(line).contains(&"link/f".to_owned()),
                "{line}"
            );
        }
    }
}
