//! The agents' files: what each agent loads, where a lesson must go to reach it, and the changes
//! that put it there. Everything here works on a [`draft::Draft`], and writes nothing.

pub(crate) mod change;
pub(crate) mod draft;
pub(crate) mod hiding;
pub(crate) mod loading;
mod own_lines;
pub(crate) mod project;
pub(crate) mod rule_places;
pub(crate) mod skill_places;

use std::path::Path;

/// A checkout of a project or, as `None`, the person's own folders.
pub(crate) type Site<'a> = Option<&'a Path>;
