//! `wavedeck completions` and `wavedeck man`, from the definitions of the arguments.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::args::Args;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The shell to write it for
    shell: Shell,
}

pub fn print_script(options: &Options) -> anyhow::Result<()> {
    // The generator panics on a closed pipe, so it writes to a buffer first.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut Args::command(), "wavedeck", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// Prints one page, with a section for each subcommand.
pub fn print_man_page() -> anyhow::Result<()> {
    let command = Args::command().disable_help_subcommand(true);
    let mut out = io::stdout().lock();
    let page = Man::new(command.clone());
    page.render_title(&mut out)?;
    page.render_name_section(&mut out)?;
    page.render_synopsis_section(&mut out)?;
    page.render_description_section(&mut out)?;
    page.render_options_section(&mut out)?;
    for subcommand in command.get_subcommands() {
        print_subcommand_section(&mut out, subcommand)?;
    }
    Ok(())
}

/// Prints a subcommand's description and options under one heading, in place of their own two.
fn print_subcommand_section(out: &mut impl Write, subcommand: &clap::Command) -> io::Result<()> {
    let page = Man::new(subcommand.clone().disable_help_flag(true));
    let mut text = Vec::new();
    page.render_description_section(&mut text)?;
    page.render_options_section(&mut text)?;
    writeln!(out, ".SH \"wavedeck {}\"", subcommand.get_name())?;
    for line in String::from_utf8_lossy(&text).lines() {
        if !line.starts_with(".SH") {
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}
