//! What a model is told that we know already, so that it recognises a later occurrence.

use hermes_core::artifact::lesson::Place;
use hermes_core::disk::Disk;

use super::transaction::Transaction;
use crate::{InForce, Installation, same_project};

/// An installed lesson or an undecided proposal.
#[derive(Debug, Clone)]
pub struct Subject {
    /// One line.
    pub title: String,
    /// Its id.
    pub id: String,
    /// The project that it is confined to.
    project: Option<String>,
    installation: Option<Installation>,
}

impl Subject {
    /// Whether it is of interest in a round's project.
    pub fn concerns(&self, place: &Place, disk: &dyn Disk) -> bool {
        self.project
            .as_ref()
            .zip(place.project.as_ref())
            .is_none_or(|(own, other)| same_project(own, other, disk))
    }

    /// Its id, if it is a lesson that a round's agent had. Elsewhere the same correction is news.
    pub fn loaded_in(&self, place: &Place, disk: &dyn Disk) -> Option<&str> {
        let is_for_the_agent = self.installation.as_ref()?.hosts.contains(&place.host);
        (is_for_the_agent && self.concerns(place, disk)).then_some(&self.id)
    }
}

impl Transaction<'_> {
    pub fn subjects(&self) -> Vec<Subject> {
        let undecided = self
            .records()
            .filter(|(_, record)| {
                record.standing.is_undecided() && record.source != crate::Source::Audit
            })
            .map(|(_, record)| Subject {
                title: record.title.clone(),
                id: record.id.clone(),
                project: record.proposed_project(),
                installation: None,
            });
        let installed =
            self.in_force().into_iter().map(|InForce { record, installation, .. }| Subject {
                title: record.title,
                id: record.id,
                project: installation.project.clone(),
                installation: Some(installation),
            });
        undecided.chain(installed).collect()
    }
}
