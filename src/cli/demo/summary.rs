//! What the demo prints when it is over.

use std::io::{self, Write};

use crate::model::{Origin, Team, count};

const NEXT_STEPS: &str = "\
To do the same with a team of your own:
  wavedeck setup    once, so that Claude Code waits for your decisions
  wavedeck          in your project, beside Claude Code";

pub fn print(out: &mut impl Write, team: &Team, has_git: bool) -> io::Result<()> {
    let (done, total) = team.graph.progress();
    let mut decisions = Vec::new();
    for delivery in team.decisions.iter() {
        if delivery.origin == Origin::Person && delivery.was_written() {
            decisions.push((delivery.time, &delivery.summary));
        }
    }
    // A decision has a delivery for each place that it was written to.
    decisions.sort();
    decisions.dedup();

    writeln!(
        out,
        "The demo is over, and its temporary folder is deleted."
    )?;
    write!(out, "The team finished {done} of {total} tasks")?;
    if decisions.is_empty() {
        writeln!(out, ".")?;
    } else {
        writeln!(
            out,
            ", and you made {}:",
            count(decisions.len(), "decision")
        )?;
    }
    for (_, summary) in decisions {
        writeln!(out, "  {summary}")?;
    }
    if !has_git {
        writeln!(
            out,
            "git could not be run, so changes that shell commands made were not shown."
        )?;
    }
    writeln!(out, "\n{NEXT_STEPS}")
}
