//! Which checkpoints were passed, and for which kind of window.

use std::collections::BTreeMap;

use crate::Error;
use crate::browser::Mode;
use crate::script::Span;
use crate::script::checkpoint::Checkpoint;
use crate::trace::event::ProbeEvent;
use crate::trace::play::{Cue, Observer, Period, Scene};

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    /// Each with its file.
    checkpoints: Vec<(String, Checkpoint)>,
    passes: BTreeMap<usize, Passes>,
}

/// When a checkpoint was passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Passes {
    pub(crate) at_start: bool,
    pub(crate) for_normal: bool,
    pub(crate) for_private: bool,
    /// For either kind of window, once a private one had been opened.
    pub(crate) since_private: bool,
    /// For either kind of window, while a private one was open.
    pub(crate) beside_private: bool,
}

impl Coverage {
    /// The checkpoints that lead to a place which was watched, in the order of a run. There are
    /// none in a script that could not be read.
    pub(crate) fn way_to(&self, file: &str, offset: u32) -> Vec<(&Checkpoint, Passes)> {
        let all = self.checkpoints.iter().enumerate();
        let way = all.filter(|(_, (other, it))| other == file && it.leads_to(offset));
        way.map(|(number, (_, it))| (it, self.passes.get(&number).copied().unwrap_or_default()))
            .collect()
    }

    /// Adds the passes of another build, whose offsets `to_own` turns into those of this one.
    pub(crate) fn absorb(&mut self, other: &Self, to_own: impl Fn(&str, u32) -> u32) {
        for (&number, more) in &other.passes {
            let (file, Checkpoint { code, .. }) = &other.checkpoints[number];
            let code = Span { start: to_own(file, code.start), end: to_own(file, code.end) };
            let own = self.checkpoints.iter().position(|it| (&it.0, it.1.code) == (file, code));
            let Some(passes) = own.map(|own| self.passes.entry(own).or_default()) else { continue };
            passes.for_private |= more.for_private;
            passes.since_private |= more.for_private;
        }
    }

    /// The same checkpoints, with none passed.
    pub(in crate::trace) fn anew(&self) -> Self {
        Self { checkpoints: self.checkpoints.clone(), passes: BTreeMap::new() }
    }

    /// Of the last checkpoint before a place. `None` if that is not known.
    pub(crate) fn passes(&self, file: &str, offset: u32) -> Option<Passes> {
        self.way_to(file, offset).last().map(|(_, passes)| *passes)
    }
}

impl Observer for Coverage {
    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error> {
        match cue {
            Cue::Started => self.checkpoints = scene.build.checkpoints.to_vec(),
            &Cue::Event(&ProbeEvent::Passed { checkpoint, side })
                if checkpoint < self.checkpoints.len() =>
            {
                let passes = self.passes.entry(checkpoint).or_default();
                passes.since_private |= scene.has_been_private;
                passes.beside_private |= scene.is_private_open;
                match side.unwrap_or(scene.mode()) {
                    Mode::Private => passes.for_private = true,
                    Mode::Normal if scene.period == Period::Start => passes.at_start = true,
                    Mode::Normal => passes.for_normal = true,
                }
            }
            _ => {}
        }
        Ok(())
    }
}
