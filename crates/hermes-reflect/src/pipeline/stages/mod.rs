//! The stages as pure functions: a prompt from the input, and a result from the reply.

pub(super) mod audit;
pub(super) mod edit;
pub(super) mod survey;

use hermes_core::artifact::lesson::Place;
use hermes_core::evidence::check::Fault;
use hermes_core::text::{clean, headline};
use hermes_staging::DropReason;

/// Why something that a model named is not proposed.
#[derive(Debug, thiserror::Error)]
pub(super) enum Loss {
    #[error("it cites a turn that was not sent")]
    UnsentRound,
    #[error("a part of it was left out: {0}")]
    Part(Fault),
    #[error(transparent)]
    Check(Fault),
    #[error(transparent)]
    Queue(DropReason),
    #[error("the model failed to extract it in three runs")]
    Hopeless,
    #[error("the model, reading it in detail, wrote no lesson for it")]
    PassedOver,
}

/// The line that tells the model whose rounds follow.
fn session_heading(place: &Place) -> String {
    let project = place
        .project_name()
        .map(|name| format!(" in {}", headline(&clean(name), 40).replace('<', "")));
    format!("# {} session{}", place.host, project.unwrap_or_default())
}

/// The index that a label such as `R3` stands for.
fn index_of(label: &str) -> Option<usize> {
    label.trim_matches(|c: char| !c.is_ascii_digit()).parse::<usize>().ok()?.checked_sub(1)
}
