//! Shares with their uncertainty.

use serde::Serialize;

use super::tally::Tally;

/// The normal quantile for 95% confidence.
const Z: f64 = 1.959_964;

/// A percentage, and its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(super) struct Share {
    pub(super) percent: f64,
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Share {
    /// Wilson's interval, which stays honest for small counts and for none.
    pub(super) fn of(count: usize, total: usize) -> Self {
        let (total, share) = (total as f64, count as f64 / total as f64);
        let shrink = 1.0 + Z * Z / total;
        let middle = (share + Z * Z / (2.0 * total)) / shrink;
        let half =
            Z * (share * (1.0 - share) / total + Z * Z / (4.0 * total * total)).sqrt() / shrink;
        Self::rounded([share, middle - half, middle + half])
    }

    /// The share of all packages in which a browser would confirm a leak. The flagged packages and
    /// the others are each weighted by their number. `None` if either has packages and no run.
    pub(super) fn estimate(tally: &Tally) -> Option<Self> {
        let all = tally.strata.total() as f64;
        let (mut share, mut below, mut above) = (0.0, 0.0_f64, 0.0_f64);
        for (&stratum, &size) in &tally.strata.0 {
            let [yes, no] = [true, false].map(|it| tally.runs.get(&(stratum, it)));
            if yes + no == 0 {
                return None;
            }
            share += size as f64 / all * yes as f64 / (yes + no) as f64;
            // Those that were run are known, and only the others are in doubt.
            let (sample, unrun) = (Self::of(yes, yes + no), (size - yes - no) as f64 / all);
            below += unrun * (sample.percent - sample.low) / 100.0;
            above += unrun * (sample.high - sample.percent) / 100.0;
        }
        (all > 0.0).then(|| Self::rounded([share, share - below, share + above]))
    }

    /// As in "12.3–45.6%".
    pub(super) fn interval(&self) -> String {
        format!("{:.1}–{:.1}%", self.low, self.high)
    }

    fn rounded(shares: [f64; 3]) -> Self {
        let [percent, low, high] =
            shares.map(|it| (it.clamp(0.0, 1.0) * 1000.0).round().abs() / 10.0);
        Self { percent, low, high }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batch::record::Selection;

    #[test]
    fn intervals_are_wilsons() {
        assert_eq!(Share::of(8, 10), Share { percent: 80.0, low: 49.0, high: 94.3 });
        assert_eq!(Share::of(0, 20), Share { percent: 0.0, low: 0.0, high: 16.1 });
    }

    #[test]
    fn the_estimate_weights_the_sample_by_what_it_stands_for() {
        let mut tally = Tally::default();
        tally.strata.0.extend([(Selection::Flagged, 100), (Selection::Sampled, 900)]);
        tally.runs.0.extend([((Selection::Flagged, true), 60), ((Selection::Flagged, false), 40)]);
        assert_eq!(Share::estimate(&tally), None);
        tally.runs.0.extend([((Selection::Sampled, true), 2), ((Selection::Sampled, false), 18)]);
        assert_eq!(Share::estimate(&tally), Some(Share { percent: 15.0, low: 8.7, high: 32.7 }));
    }
}
