//! Markers: random words that the test web plants, so that stored data says where it came from.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Mode;

/// The markers of one run: one of each kind for each phase of the scenario, and a control.
#[derive(Clone, Debug)]
pub(crate) struct Markers {
    planted: Vec<(Marker, String)>,
    control: String,
}

/// Names a marker. The same name means the same marker in every run of a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Marker {
    /// An index into the scenario's phases.
    pub(crate) phase: usize,
    pub(crate) mode: Mode,
    pub(crate) kind: MarkerKind,
}

/// What a marker stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum MarkerKind {
    Host,
    Path,
    Query,
    Title,
    Text,
    Typed,
    Cookie,
    ThirdParty,
    Etag,
    Name,
    Email,
    Password,
}

impl Markers {
    /// `modes` has the mode of each phase.
    pub(crate) fn new(seed: u64, modes: impl IntoIterator<Item = Mode>) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        // Letters alone survive URL encoding and word splitting. Twelve of them are 56 bits.
        let mut word = || (0..12).map(|_| random.lowercase()).collect::<String>();
        // A compressor writes the second half as a reference to the first, so only a search that
        // really decompresses finds the control.
        let control = word().repeat(2);
        let planted = modes
            .into_iter()
            .enumerate()
            .flat_map(|(phase, mode)| MarkerKind::ALL.map(|kind| Marker { phase, mode, kind }))
            .map(|marker| (marker, word()))
            .collect();
        Self { planted, control }
    }

    /// With an anagram in place of each chosen word, so that lengths and letter counts stay.
    pub(crate) fn rearranged(&self, is_chosen: impl Fn(Marker) -> bool) -> Self {
        let mut markers = self.clone();
        for (_, word) in markers.planted.iter_mut().filter(|(marker, _)| is_chosen(*marker)) {
            *word = anagram(word);
        }
        markers
    }

    /// With other words for private phases. They are longer by more than a cipher's block, so
    /// that even encrypted data differs in length.
    pub(crate) fn with_other_private_words(&self) -> Self {
        let mut markers = self.clone();
        for (_, word) in markers.planted.iter_mut().filter(|(it, _)| it.mode == Mode::Private) {
            let mut random = fastrand::Rng::with_seed(FxBuildHasher.hash_one(&*word));
            *word = (0..30).map(|_| random.lowercase()).collect();
        }
        markers
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Marker, &str)> {
        self.planted.iter().map(|(marker, word)| (*marker, word.as_str()))
    }

    pub(crate) fn word(&self, marker: Marker) -> &str {
        self.iter().find(|(planted, _)| *planted == marker).map_or("", |(_, word)| word)
    }

    /// A word that we store ourselves. A search that misses it proves nothing.
    pub(crate) fn control(&self) -> &str {
        &self.control
    }

    /// Replaces `{host}` and the like with the markers of a phase.
    pub(crate) fn fill(&self, template: &str, phase: usize) -> String {
        self.iter()
            .filter(|(marker, _)| marker.phase == phase)
            .fold(template.to_owned(), |text, (marker, word)| {
                text.replace(marker.kind.placeholder(), word)
            })
    }

    /// The marker that comes first in `text`.
    pub(crate) fn first_in(&self, text: &str) -> Option<Marker> {
        let found = self.iter().filter_map(|(marker, word)| Some((text.find(word)?, marker)));
        found.min().map(|(_, marker)| marker)
    }

    /// Puts placeholders back, so that text from different runs can be compared and shown.
    pub(crate) fn blank(&self, text: &str) -> String {
        self.iter().fold(text.to_owned(), |text, (marker, word)| {
            text.replace(word, marker.kind.placeholder())
        })
    }
}

/// Always the same one, and one that shares no three letters in a row with `word`: an alignment
/// would take those for a common part.
fn anagram(word: &str) -> String {
    let (word, mut random) = (word.as_bytes(), fastrand::Rng::with_seed(0));
    let mut letters = word.to_vec();
    for _ in 0..1000 {
        random.shuffle(&mut letters);
        let shares_three = letters.windows(3).any(|three| word.windows(3).any(|it| it == three));
        if !shares_three && letters.iter().zip(word).all(|(new, old)| new != old) {
            break;
        }
    }
    letters.into_iter().map(char::from).collect()
}

impl MarkerKind {
    pub(crate) const ALL: [Self; 12] = [
        Self::Host,
        Self::Path,
        Self::Query,
        Self::Title,
        Self::Text,
        Self::Typed,
        Self::Cookie,
        Self::ThirdParty,
        Self::Etag,
        Self::Name,
        Self::Email,
        Self::Password,
    ];

    /// How a scenario asks for this marker.
    pub(crate) fn placeholder(self) -> &'static str {
        match self {
            Self::Host => "{host}",
            Self::Path => "{path}",
            Self::Query => "{query}",
            Self::Title => "{title}",
            Self::Text => "{text}",
            Self::Typed => "{typed}",
            Self::Cookie => "{cookie}",
            Self::ThirdParty => "{third-party}",
            Self::Etag => "{etag}",
            Self::Name => "{name}",
            Self::Email => "{email}",
            Self::Password => "{password}",
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Host => "host name",
            Self::Path => "path",
            Self::Query => "query string",
            Self::Title => "title",
            Self::Text => "page text",
            Self::Typed => "typed text",
            Self::Cookie => "cookie",
            Self::ThirdParty => "third-party host",
            Self::Etag => "ETag",
            Self::Name => "name",
            Self::Email => "e-mail address",
            Self::Password => "password",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn markers(seed: u64) -> Markers {
        Markers::new(seed, [Mode::Normal, Mode::Private])
    }

    #[test]
    fn markers_follow_the_seed_and_the_phase() {
        assert_eq!(markers(1).fill("{host}", 0), markers(1).fill("{host}", 0));
        assert_ne!(markers(1).fill("{host}", 0), markers(2).fill("{host}", 0));
        assert_ne!(markers(1).fill("{host}", 0), markers(1).fill("{host}", 1));
    }

    #[test]
    fn filled_text_names_its_marker_and_can_be_blanked_again() {
        let markers = markers(1);
        let template = "https://{third-party}.example/{path} {not a marker}";
        let filled = markers.fill(template, 1);
        let expected = Marker { phase: 1, mode: Mode::Private, kind: MarkerKind::ThirdParty };
        assert_eq!(markers.first_in(&filled), Some(expected));
        assert_eq!(markers.blank(&filled), template);
    }
}
