//! What must hold after every event. A plan that breaks one of these is never carried out.

use hermes_core::artifact::rules::outside_block;

use super::record::Standing;
use super::transaction::Transaction;
use crate::Error;
use crate::install::change::Intent;

impl Transaction<'_> {
    pub(super) fn check_invariants(&self) -> Result<(), Error> {
        let invariants = [
            (self.pending_fit_the_limit(), "more proposals would be pending than the limit allows"),
            (self.installations_are_whole(), "a lesson would be installed for nobody, or nowhere"),
            (self.only_our_block_changes(), "the person's own text in a rules file would change"),
        ];
        invariants
            .iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, broken)| Err(Error::Invariant(broken)))
    }

    fn pending_fit_the_limit(&self) -> bool {
        let pending = self.records().filter(|(_, record)| record.standing == Standing::Pending);
        pending.count() <= self.state.context.limits.pending
    }

    /// An approval names its agents, and a project exactly if it is not for all of them.
    fn installations_are_whole(&self) -> bool {
        self.changed.values().filter_map(|record| record.installation()).all(|installation| {
            let is_for_all = installation.scope == hermes_core::artifact::lesson::Scope::User;
            !installation.hosts.is_empty() && is_for_all == installation.project.is_none()
        })
    }

    /// Outside our block a rules file stays as it is, unless the person has asked otherwise.
    fn only_our_block_changes(&self) -> bool {
        let changes = &self.files.changes;
        let is_ours =
            |intent: &Intent| matches!(intent, Intent::Rule { .. } | Intent::Preamble { .. });
        let paths = self.files.distinct(changes.iter().map(|change| change.path.clone()).collect());
        paths.iter().all(|path| {
            let mut own =
                changes.iter().filter(|change| self.files.is_same_file(&change.path, path));
            let [before, after] = [&self.state.files, &self.files].map(|files| files.file(path));
            let words = |file: &Option<std::rc::Rc<crate::install::draft::File>>| {
                file.as_ref().map(|file| outside_block(&file.bytes).concat()).unwrap_or_default()
            };
            !own.all(|change| is_ours(&change.intent)) || words(&before) == words(&after)
        })
    }
}
