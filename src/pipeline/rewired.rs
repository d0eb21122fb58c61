//! The listeners that a patch takes away, or gives another event.
//!
//! The line that adds a listener runs whether or not its event ever comes. So that line's having
//! run tests nothing, and the listener itself must have been called.

use crate::finding::Location;
use crate::package::Package;
use crate::script::{Listener, Span, listeners};

#[derive(Default)]
pub(super) struct Rewired {
    /// Those of the original that the patched package lacks, each with its file.
    lost: Vec<(String, Listener)>,
    /// Those that only the patched package has.
    new: Vec<(String, Listener)>,
}

impl Rewired {
    /// A listener may move from one of the `changed` files to another.
    pub(super) fn between<'f>(
        original: &Package,
        patched: &Package,
        changed: impl Iterator<Item = &'f str> + Clone,
    ) -> Self {
        let [mut lost, mut new] = [original, patched].map(|package| {
            let of_file = |file: &'f str| {
                let all = listeners(&package.text(file).unwrap_or_default(), package.limits());
                all.into_iter().map(|it| (file.to_owned(), it))
            };
            Vec::from_iter(changed.clone().flat_map(of_file))
        });
        lost.retain(|(_, old)| {
            new.iter().position(|(_, it)| it.event == old.event).map(|at| new.remove(at)).is_none()
        });
        if lost.is_empty() { Self::default() } else { Self { lost, new } }
    }

    /// The file and offset of each function that must be seen to run.
    pub(super) fn places(&self) -> impl Iterator<Item = (&str, u32)> {
        self.new.iter().filter_map(|(file, it)| Some((file.as_str(), it.function?)))
    }

    /// What was not put to the test, as sentences. `has_run` is asked about [`Self::places`].
    pub(super) fn untested(
        &self,
        (original, patched): (&Package, &Package),
        has_run: impl Fn(&str, u32) -> bool,
    ) -> Vec<String> {
        let place = |package, (file, it): &(String, Listener)| {
            Location::new(package, file, Span { start: it.at, end: it.at }).place
        };
        let idle =
            self.new.iter().filter(|(file, it)| !it.function.is_some_and(|at| has_run(file, at)));
        let idle = idle.map(|it| {
            format!(
                "the listener at {} of the patched package was not seen to be called",
                place(patched, it)
            )
        });
        let removed = self.lost.iter().skip(self.new.len()).map(|it| {
            format!("the patch takes away the listener at {} of the original", place(original, it))
        });
        idle.chain(removed).collect()
    }
}
