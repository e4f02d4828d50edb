//! `wavedeck completions` and `wavedeck man`, from the definitions of the arguments.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::args::Args;

#[derive(Debug, clap::Args)]
pub struct Options {
    shell: Shell,
}

pub fn shell(options: &Options) -> anyhow::Result<()> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut Args::command(), "wavedeck", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// One page, with a section for each subcommand.
pub fn manual() -> anyhow::Result<()> {
    let (command, mut out) = (
        Args::command().disable_help_subcommand(true),
        io::stdout().lock(),
    );
    let page = Man::new(command.clone());
    [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ]
    .iter()
    .try_for_each(|render| render(&page, &mut out))?;
    for subcommand in command.get_subcommands() {
        let (page, mut text) = (
            Man::new(subcommand.clone().disable_help_flag(true)),
            Vec::new(),
        );
        page.render_description_section(&mut text)?;
        page.render_options_section(&mut text)?;
        writeln!(out, ".SH \"wavedeck {}\"", subcommand.get_name())?;
        String::from_utf8_lossy(&text)
            .lines()
            .filter(|line| !line.starts_with(".SH"))
            .try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(())
}
