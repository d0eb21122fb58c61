//! The jobs as one visitor may see them. A client sees its own, and the operator sees all.

use super::api::FILES;
use super::gate::Visitor;
use super::queue::Stage;
use super::refusal::Refusal;
use super::shapes::{Comparison, Filter, Job, Jobs, Listed, Outline, Progress, State};
use super::{Portal, database};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

impl Portal {
    /// Its id is enough to read it, but is no way to learn of another job.
    pub(super) fn job(&self, visitor: &Visitor, id: &str) -> Result<Job, Refusal> {
        let (mut job, stage) = self.queue.get(id)?;
        let earlier = self.queue.previous(&job, visitor.scope())?;
        let mut comparison = None;
        if let Some(result) = &mut job.result {
            result.input.clone_from(&job.name);
            for file in &FILES {
                if let Some(path) = (file.field)(&mut result.facts.files) {
                    *path = format!("/api/v1/jobs/{id}/{}", file.name);
                }
            }
            comparison = earlier.and_then(|it| Comparison::of(result, it.id, &it.result?));
        }
        Ok(Job { progress: self.progress(&job, stage), result: job.result, comparison })
    }

    pub(super) fn jobs(&self, visitor: &Visitor, filter: &Filter) -> Result<Jobs, Refusal> {
        let limit = filter.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
        let (mut jobs, mut turn) = (Vec::new(), filter.before.unwrap_or(i64::MAX));
        loop {
            let some = self.queue.before(turn, visitor.scope())?;
            if some.is_empty() {
                return Ok(Jobs { jobs, next: None });
            }
            for (job, stage) in some {
                let later = std::mem::replace(&mut turn, job.turn);
                let is_named = filter.name.as_ref().is_none_or(|it| is_named(&job, it));
                let listed = Listed {
                    progress: self.progress(&job, stage),
                    result: job.result.map(Outline::of),
                };
                match is_named && filter.admits(&listed) {
                    true if jobs.len() == limit => return Ok(Jobs { jobs, next: Some(later) }),
                    true => jobs.push(listed),
                    false => {}
                }
            }
        }
    }

    fn progress(&self, job: &database::Job, stage: Stage) -> Progress {
        let (state, ahead, step) = match stage {
            Stage::Queued { ahead } => (State::Queued, Some(ahead), None),
            Stage::Running { step } => (State::Running, None, Some(step)),
            Stage::Done => (State::Done, None, None),
        };
        let expires = job.finished.map(|time| time + self.settings.keep.as_secs().cast_signed());
        let (id, name) = (job.id.clone(), job.name.clone());
        Progress { id, name, size: job.size, state, ahead, step, created: job.created, expires }
    }
}

impl Visitor {
    /// The client whose jobs it may see. `None` for all.
    fn scope(&self) -> Option<&str> {
        (!self.is_operator).then_some(&self.client)
    }
}

impl Filter {
    fn admits(&self, Listed { progress, result }: &Listed) -> bool {
        let worst = result.as_ref().and_then(|it| it.trigger);
        self.state.is_none_or(|it| it == progress.state)
            && self
                .verdict
                .is_none_or(|verdict| result.as_ref().is_some_and(|it| it.verdict == verdict))
            && self.trigger.is_none_or(|trigger| worst.is_some_and(|it| it <= trigger))
    }
}

fn is_named(job: &database::Job, part: &str) -> bool {
    let of_extension =
        job.result.iter().flat_map(|it| [&it.facts.name, &it.facts.extension]).flatten();
    of_extension.chain([&job.name]).any(|it| it.to_lowercase().contains(&part.to_lowercase()))
}
