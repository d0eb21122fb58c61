//! Uses of the mouse, as lists of events that either browser can make real.

use serde::{Deserialize, Serialize};

use super::Point;

/// CSS pixels in one move of a drag: more than gesture recognisers ask for.
const STROKE: f64 = 80.0;
const EVENTS_PER_STROKE: u8 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Direction {
    Up,
    Down,
    Left,
    Right,
    /// No move, but a click of the left button while the other is held.
    Click,
}

/// A key that is held during a click.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) enum Modifier {
    Alt = 1,
    Ctrl = 2,
    Shift = 4,
}

/// The fields are those of the DOM's `MouseEvent`.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct MouseEvent {
    #[serde(rename = "type")]
    pub(super) motion: Motion,
    #[serde(flatten)]
    pub(super) point: Point,
    pub(super) button: u8,
    pub(super) buttons: u8,
    pub(super) detail: u8,
    /// The key that is held, by the number that Firefox has for it.
    pub(super) modifiers: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(super) enum Motion {
    #[serde(rename = "mousemove")]
    Move,
    #[serde(rename = "mousedown")]
    Down,
    #[serde(rename = "mouseup")]
    Up,
}

impl MouseEvent {
    /// Clicks `count` times in quick succession.
    pub(crate) fn clicks(point: Point, count: u8, holding: Option<Modifier>) -> Vec<Self> {
        let hover = Self { modifiers: holding.map_or(0, |it| it as u8), ..Self::hover(point) };
        let click = |detail| {
            let down = Self { motion: Motion::Down, buttons: 1, detail, ..hover };
            [down, Self { motion: Motion::Up, buttons: 0, ..down }]
        };
        [hover].into_iter().chain((1..=count).flat_map(click)).collect()
    }

    pub(crate) fn drag(mut point: Point, button: Button, moves: &[Direction]) -> Vec<Self> {
        let (button, buttons) = match button {
            Button::Left => (0, 1),
            Button::Middle => (1, 4),
            Button::Right => (2, 2),
        };
        let down = Self { motion: Motion::Down, button, buttons, detail: 1, ..Self::hover(point) };
        let mut events = vec![Self::hover(point), down];
        let step = STROKE / f64::from(EVENTS_PER_STROKE);
        for direction in moves {
            let (across, along) = match direction {
                Direction::Up => (0.0, -step),
                Direction::Down => (0.0, step),
                Direction::Left => (-step, 0.0),
                Direction::Right => (step, 0.0),
                Direction::Click => {
                    let click = Self { point, button: 0, buttons: buttons | 1, ..down };
                    events.extend([click, Self { motion: Motion::Up, buttons, ..click }]);
                    continue;
                }
            };
            for _ in 0..EVENTS_PER_STROKE {
                point = Point { x: (point.x + across).max(0.0), y: (point.y + along).max(0.0) };
                events.push(Self { motion: Motion::Move, point, detail: 0, ..down });
            }
        }
        events.push(Self { motion: Motion::Up, point, buttons: 0, ..down });
        events
    }

    /// The end of a selection. The press that began it would take it away again.
    pub(crate) fn release(point: Point) -> Vec<Self> {
        vec![Self::hover(point), Self { motion: Motion::Up, detail: 1, ..Self::hover(point) }]
    }

    pub(crate) fn hover(point: Point) -> Self {
        Self { motion: Motion::Move, point, button: 0, buttons: 0, detail: 0, modifiers: 0 }
    }
}
