//! Why a finding did not enter the queue, or left it.

use hermes_core::Host;
use hermes_core::artifact::safety::Hazard;

use crate::Status;

/// Why a finding was dropped. A text in it is a proposal's id or a file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum DropReason {
    #[error(transparent)]
    Unsafe(Hazard),
    #[error("a model found it already, as {0}")]
    FoundByModel(String),
    #[error("the person later said otherwise, in {0}")]
    Overruled(String),
    #[error("{0} before, as {1}")]
    Decided(Status, String),
    #[error("already known: it is installed as {0}")]
    Installed(String),
    #[error("already known: {0} says it, so that rule is being broken; `audit` shows how often")]
    Written(String),
    #[error("already known: {0} says it, but {1} does not load that")]
    WrittenButNotLoaded(String, Host),
    #[error("{0}; {1} contradicts it, and `retire {1}` removes that")]
    AlsoContradicted(Box<DropReason>, String),
    #[error("its turn was undone, or was not the person's own")]
    Undone,
    #[error("{}; it stays installed until you run `retire {id}`", Self::Undone)]
    UndoneButInstalled { id: String },
    #[error("it was taken back, or written into a rules file")]
    TakenBack,
    #[error("it was held for {0} days and did not come up again")]
    Expired(u32),
}
