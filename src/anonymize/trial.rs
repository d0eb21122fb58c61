//! Plays a form with some values, and tells which faults happened and on which conditions.

use std::cmp::Ordering;
use std::rc::Rc;

use super::fault::Fault;
use super::form::Form;
use super::input::{Input, Kind};
use super::news::events;
use super::stage::{Stage, phase_of, scenery};
use super::subject::Subject;
use crate::Error;
use crate::browser::{Action, Markers, Mode, Step};
use crate::symbolic::{Assignment, Decision, Follower, Operator, Shadows, Term, Value};

pub(super) struct Trials<'a> {
    pub(super) subject: &'a Subject<'a>,
    stage: &'a mut dyn Stage,
    progress: &'a dyn Fn(&str),
    /// A trial ends as soon as this happens.
    pub(super) target: Option<Fault>,
    /// How far a trial goes on after its last step.
    pub(super) ending: Ending,
    /// Whether typed text is followed key by key, and not only as the value of its field.
    pub(super) is_key_by_key: bool,
    pub(super) count: usize,
    /// What it is doing, for the progress display.
    pub(super) purpose: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ending {
    LastStep,
    Timers,
    EndOfSession,
}

#[derive(Default)]
pub(super) struct Run {
    /// With their markers.
    pub(super) inputs: Assignment,
    pub(super) sightings: Vec<Sighting>,
    pub(super) decisions: Vec<Decision>,
    /// What else the run took for granted: the sites that the addresses are on, and so on.
    pub(super) premises: Vec<Term>,
}

pub(super) struct Sighting {
    pub(super) fault: Fault,
    pub(super) when: Ending,
    /// Whether `trace` could see it too.
    pub(super) has_marker: bool,
}

/// An action, and the inputs that it enters.
struct Move<'f> {
    action: Action,
    inputs: Vec<&'f Input>,
    /// Which character of its text it types, and whether that is the last.
    character: Option<(usize, bool)>,
    when: Ending,
}

impl<'a> Trials<'a> {
    pub(super) fn new(
        subject: &'a Subject<'a>,
        stage: &'a mut dyn Stage,
        progress: &'a dyn Fn(&str),
    ) -> Self {
        let (target, ending, purpose) = (None, Ending::EndOfSession, "looking for the fault");
        Self { subject, stage, progress, target, ending, is_key_by_key: false, count: 0, purpose }
    }

    pub(super) fn markers(&self) -> &Markers {
        self.stage.markers()
    }

    /// What the extension gets for `values`.
    pub(super) fn with_markers(&self, form: &Form, values: &Assignment) -> Assignment {
        let fill = |input: &Input| {
            let text = values.get(&input.name).and_then(Value::text).unwrap_or(&input.text);
            (input.name.clone(), Value::Text(self.markers().fill(text, phase_of(input.mode))))
        };
        form.inputs().into_iter().map(fill).collect()
    }

    pub(super) fn without_markers(&self, inputs: &Assignment) -> Assignment {
        let blank =
            |value: &Value| Value::Text(self.markers().blank(value.text().unwrap_or_default()));
        inputs.iter().map(|(name, value)| (name.clone(), blank(value))).collect()
    }

    /// The run, if the target happened in it.
    pub(super) fn reproduce(
        &mut self,
        form: &Form,
        values: &Assignment,
    ) -> Result<Option<Rc<Run>>, Error> {
        let run = self.play(form, values)?;
        Ok(self.target.as_ref().and_then(|target| run.sighting(target)).is_some().then_some(run))
    }

    pub(super) fn play(&mut self, form: &Form, values: &Assignment) -> Result<Rc<Run>, Error> {
        let mut run = Run { inputs: self.with_markers(form, values), ..Run::default() };
        let scenario = form.fill(values);
        if !scenario.is_valid() {
            return Ok(Rc::new(run));
        }
        self.count += 1;
        (self.progress)(&format!("{} (trial {})", self.purpose, self.count));
        let subject = self.subject;
        let (mut shadows, is_constant) =
            (Shadows::new(run.inputs.clone()), |it: &str| subject.is_constant(it));
        let mut follower = Follower::new(&subject.instrumented.sites, &mut shadows, &is_constant);
        let start = self.stage.begin(&scenery(&scenario))?;
        events(&start).for_each(|event| follower.follow(event));

        // What a normal window has had too is no evidence of a breach.
        let (mut public, mut is_private) = (String::new(), false);
        for Move { action, inputs, character, when } in self.moves(form, values, &run.inputs) {
            for input in inputs {
                run.enter(input, character, subject, follower.shadows());
                if matches!(action, Action::Step(Mode::Normal, _)) {
                    public.extend(run.inputs[&input.name].text());
                }
            }
            is_private |= matches!(action, Action::Step(Mode::Private, _));
            let news = self.stage.act(&action)?;
            events(&news).for_each(|event| follower.follow(event));
            if is_private {
                let is_normal = matches!(action, Action::Step(Mode::Normal, _));
                let seen = subject.faults_in(&news, follower.shadows(), &public, is_normal);
                run.sightings.extend(seen.into_iter().map(|(fault, has_marker)| Sighting {
                    fault,
                    when,
                    has_marker,
                }));
            }
            if self.target.as_ref().is_some_and(|target| run.sighting(target).is_some()) {
                break;
            }
        }
        run.decisions = follower.into_decisions();
        Ok(Rc::new(run))
    }

    fn moves<'f>(&self, form: &'f Form, values: &Assignment, filled: &Assignment) -> Vec<Move<'f>> {
        let actions = form.fill(values).actions();
        let last_leave = actions.iter().rposition(|it| *it == Action::Leave).unwrap_or_default();
        let mut moves = Vec::new();
        for (at, (holed, action)) in form.scenario.actions().iter().zip(actions).enumerate() {
            let when = match at.cmp(&last_leave) {
                Ordering::Less => Ending::LastStep,
                Ordering::Equal => Ending::Timers,
                Ordering::Greater => Ending::EndOfSession,
            };
            let (Action::Step(_, holed), Action::Step(window, step)) = (holed, &action) else {
                moves.push(Move { action, inputs: Vec::new(), character: None, when });
                continue;
            };
            let loads_page = step.url().is_some() || matches!(step, Step::Click { .. });
            let of_pages = if loads_page { form.inputs_of_pages() } else { Vec::new() };
            let inputs = [of_pages, form.inputs_of(holed)].concat();
            let step_move = |step, character| {
                let action = Action::Step(*window, step);
                Move { action, inputs: inputs.clone(), character, when }
            };
            match step {
                Step::Type { into, .. } if self.is_key_by_key => {
                    let text = filled[&inputs[0].name].text().unwrap_or_default();
                    moves.extend(text.char_indices().map(|(at, key)| {
                        let step = Step::Type { text: key.into(), into: into.clone() };
                        step_move(step, Some((at, at + key.len_utf8() == text.len())))
                    }));
                }
                _ => moves.push(step_move(step.clone(), None)),
            }
        }
        moves.retain(|it| it.when <= self.ending);
        moves
    }
}

impl Run {
    pub(super) fn sighting(&self, fault: &Fault) -> Option<&Sighting> {
        self.sightings.iter().find(|sighting| sighting.fault.id == fault.id)
    }

    fn enter(
        &mut self,
        input: &Input,
        character: Option<(usize, bool)>,
        subject: &Subject,
        shadows: &mut Shadows,
    ) {
        let term = input.term();
        let mut premises = Vec::new();
        match (&input.kind, character) {
            (Kind::Typed, Some((at, is_last))) => {
                let (at, length) = (at as i64, term.clone().then(Operator::Length));
                shadows.introduce(
                    &["value"],
                    &term.clone().slice(Term::number(0), Term::number(at + 1)),
                );
                shadows.introduce_key(&term.character(Term::number(at)));
                premises.push(Term::number(at).less_than(length.clone()));
                premises.extend(is_last.then(|| Term::number(at + 1).less_than(length)));
            }
            (Kind::Address, _) => {
                input.introduce(shadows);
                let lists = subject.site_lists.iter().cloned();
                premises.extend(lists.map(|list| term.clone().then(Operator::Matches(list))));
            }
            _ => input.introduce(shadows),
        }
        for premise in premises {
            let premise = if premise.holds(&self.inputs) { premise } else { premise.negated() };
            if !self.premises.contains(&premise) {
                self.premises.push(premise);
            }
        }
    }
}
