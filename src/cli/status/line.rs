//! The board in one line, for a status bar.

use super::progress_text;
use crate::model::{Board, TeamState, count};

/// How many bytes of a title the line has.
const LONGEST_TITLE: usize = 32;

/// Sums up the teams that have not ended, and the sessions in which something waits. The line is
/// empty when there are none.
pub fn of(board: &Board) -> String {
    let teams: Vec<_> = board
        .teams
        .iter()
        .filter(|team| team.state != TeamState::Ended)
        .filter(|team| !team.is_session || !team.requests.is_empty())
        .collect();
    let name = match teams[..] {
        [] => return String::new(),
        [only] => {
            let purpose = only.purpose();
            if only.name == purpose {
                without_special_characters(purpose)
            } else {
                without_special_characters(&purpose[..purpose.floor_char_boundary(LONGEST_TITLE)])
            }
        }
        _ => count(teams.len(), "team"),
    };
    let done: usize = teams.iter().map(|team| team.graph.progress().0).sum();
    let total: usize = teams.iter().map(|team| team.graph.progress().1).sum();
    let requests: usize = teams.iter().map(|team| team.requests.len()).sum();
    let alerts: usize = teams.iter().map(|team| team.alerts.len()).sum();

    let mut line = name + &progress_text(done, total);
    if requests > 0 {
        line += &format!(" · {requests} waiting on you");
    }
    if alerts > 0 {
        line += &format!(" · {}", count(alerts, "alert"));
    }
    line
}

/// An agent chooses a team's name. tmux would run a command after `#(` in it, and a shell's prompt
/// would expand other characters.
fn without_special_characters(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && !"-_. ".contains(c), "_")
}
