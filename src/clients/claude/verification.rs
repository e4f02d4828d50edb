//! Tells a verification, which is a test, build or lint command, from any other shell command.

use super::hook::shell;
use crate::model::CallOutcome;

/// Programs that verify, whatever their arguments.
const VERIFIERS: &str = "pytest unittest tox nox mypy pyright flake8 pylint jest vitest mocha ava tsc eslint \
    stylelint rspec rubocop phpunit phpstan ctest golangci-lint shellcheck bats";
/// Programs that verify if their first word, or the script that they are to run, is one of [`VERBS`].
const BUILD_TOOLS: &str = "npm pnpm yarn bun deno cargo go make just task mvn mvnw gradle gradlew dotnet swift \
    zig mix rake rails bazel sbt stack cabal flutter dart composer ruff biome playwright next vite turbo nx";
const VERBS: &str = "test tests t nextest spec build compile lint clippy vet check typecheck type-check verify analyze";
/// Words that only find or start the program which follows them.
const LAUNCHERS: &str = "npx bunx uv uvx poetry pipenv bundle run exec python python3 node sh bash";
/// Options whose next word says where to work, as in `npm --prefix web test`.
const PLACE_OPTIONS: &str =
    "-C -F -f -w --cwd --dir --directory --filter --prefix --project --workspace";

/// What the outcome of a command line shows of the verification in it. `None` if it has none.
///
/// A line's exit code is that of its last command, so `npm test | tail` shows nothing of the tests.
pub fn outcome(line: &str, of_line: CallOutcome) -> Option<CallOutcome> {
    let commands = shell::simple_commands(line);
    let verifications: Vec<&str> = commands.into_iter().filter(|one| verifies(one)).collect();
    let deciding = match of_line {
        // Every verification must have had its say in a success, and the last one in a failure.
        CallOutcome::Succeeded => verifications.first()?,
        _ => verifications.last()?,
    };
    let end = deciding.as_ptr().addr() - line.as_ptr().addr() + deciding.len();
    let (before, after) = line.split_at(end);
    let has_exit_code = of_line.exit().is_some();
    if has_exit_code && replaces_exit_code(after, before.contains("pipefail")) {
        return Some(CallOutcome::Unknown);
    }
    Some(of_line)
}

/// Whether the rest of a line can end with another code than the command before it failed with.
fn replaces_exit_code(rest: &str, has_pipefail: bool) -> bool {
    let mut rest = rest.trim_end().trim_end_matches(';').to_owned();
    // The rest can begin in the middle of a redirection such as `2>&1`.
    for harmless in ["&&\n", "&&", "\\\n", "&1", "&2", "&>"] {
        rest = rest.replace(harmless, " ");
    }
    rest.contains([';', '\n', '&', '`'])
        || rest.contains("||")
        || (rest.contains('|') && !has_pipefail)
}

fn verifies(command: &str) -> bool {
    if command
        .split_whitespace()
        .any(|word| matches!(word, "--version" | "--help"))
    {
        return false;
    }
    let mut words = without_places(command)
        .into_iter()
        .filter(|word| !word.starts_with(['-', '+']) && !word.contains(['>', '=']))
        .map(|word| word.rsplit('/').next().unwrap_or(word))
        .filter(|word| !is_among(word, LAUNCHERS));
    let Some(program) = words.next() else {
        return command.starts_with("node --test");
    };
    if is_among(program, VERIFIERS) || command.starts_with("node --test") {
        return true;
    }
    if !is_among(program, BUILD_TOOLS) {
        // A project's own script, such as `./test.sh` or `scripts/run-tests.sh`.
        let Some((stem, "sh" | "py" | "js" | "mjs")) = program.rsplit_once('.') else {
            return false;
        };
        return stem.split(['-', '_', '.']).any(is_verb);
    }
    match words.next() {
        Some(verb) => {
            // A script can have a variant, as `test:unit` is.
            let verb = verb.split(':').next().unwrap_or(verb);
            is_verb(verb) || is_among(verb, VERIFIERS)
        }
        None => program == "make",
    }
}

/// A verb is kept, since one tool's option takes a place where another's takes nothing.
fn without_places(command: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut previous = "";
    for word in command.split_whitespace() {
        if !is_among(previous, PLACE_OPTIONS) || is_verb(word) {
            words.push(word);
        }
        previous = word;
    }
    words
}

fn is_verb(word: &str) -> bool {
    is_among(word, VERBS)
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use CallOutcome::{Succeeded, Unknown};

    use super::*;

    const FAILED: CallOutcome = CallOutcome::Failed { exit: Some(1) };

    #[test]
    fn tests_builds_and_lints_are_told_from_other_commands() {
        let verifications = "npm test · npm run test:unit · pnpm -r lint · cd web && CI=1 yarn build · npx jest cart \
            · cargo +nightly clippy · python3 -m pytest -q · uv run mypy . · ./gradlew test · make · make check \
            · go vet ./... · node --test · timeout 60 ./run-tests.sh · sh test.sh · npm test 2>&1 · npm test && echo ok \
            · npm --prefix web test · pnpm --filter api run test · pnpm -w test · make -C web check · make -C web";
        for line in verifications.split(" · ") {
            assert_eq!(outcome(line, FAILED), Some(FAILED), "{line}");
        }
        let others = "ls tests · test -f x · cat test.sh · npm install jest · git commit -m 'npm test' · echo make \
            · grep -r test . · cargo add test-case · make clean · make -C web clean · pytest --version · python3 serve.py · ";
        for line in others.split(" · ") {
            assert_eq!(outcome(line, FAILED), None, "{line}");
        }
    }

    #[test]
    fn a_later_command_hides_the_result() {
        let cases = [
            ("npm test 2>&1 | tail -20", Succeeded, Unknown),
            ("npm test || true", Succeeded, Unknown),
            ("npm test; echo $?", Succeeded, Unknown),
            ("npm test &", Succeeded, Unknown),
            ("npm test | grep FAIL", FAILED, Unknown),
            ("npm test; npm run lint", Succeeded, Unknown),
            ("npm test; npm run lint", FAILED, FAILED),
            ("set -o pipefail; npm test | tail", FAILED, FAILED),
            ("npm run lint && npm test\n", Succeeded, Succeeded),
        ];
        for (line, of_line, expected) in cases {
            assert_eq!(outcome(line, of_line), Some(expected), "{line}");
        }
    }
}
