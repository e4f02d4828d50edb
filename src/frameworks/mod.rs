//! The frameworks that keep their own records of a team's work in the project.

pub mod agileflow;
mod cagents;
mod convergio;
mod opencastle;
mod safe;

use std::path::Path;

use crate::model::{EmptyPaneAdvice, System};
use crate::sources::{Scope, Source};

/// Every supported framework. Adding one takes a folder and a line here.
pub const FRAMEWORKS: &[Framework] = &[
    agileflow::FRAMEWORK,
    cagents::FRAMEWORK,
    convergio::FRAMEWORK,
    opencastle::FRAMEWORK,
    safe::FRAMEWORK,
];

/// How to find one framework's files, and how to open them.
pub struct Framework {
    pub name: &'static str,
    pub system: System,
    pub advice: EmptyPaneAdvice,
    /// Where its files are, in words.
    pub place: &'static str,
    /// Paths whose presence marks the root of a project.
    pub markers: &'static [&'static str],
    /// Whether a folder that the user named is one of its runs, to be watched by itself.
    pub owns: fn(&Path) -> bool,
    /// Its sources for one project, none of whose files need exist yet.
    pub open: fn(&Scope, &Path) -> Vec<Box<dyn Source>>,
}
