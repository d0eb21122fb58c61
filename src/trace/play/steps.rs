//! What each step of a scenario does.

use super::Player;
use crate::Error;
use crate::browser::{Choice, Key, Mode, Step};
use crate::trace::behaviour::Snapshot;

/// How many menu items or commands a step tries when it names none. Some extensions have fifty.
const MOST_TRIED: usize = 3;

impl Player<'_> {
    /// Gives what the step named and did not find, if anything. A step that names nothing is meant
    /// for the extensions that have such a thing, and is silent about the others.
    pub(super) fn take_step(&mut self, step: &Step) -> Result<Option<String>, Error> {
        let (markers, phase) = (self.markers, self.phase);
        let fill = |template| markers.fill(template, phase);
        let element = |selector| format!("element `{selector}`");
        match step {
            Step::OpenPopup {} | Step::Menu { .. } | Step::Command { .. } => {
                self.is_using_extension = true
            }
            Step::Type { .. } | Step::Press { .. } | Step::Click { .. } | Step::Wait { .. } => {}
            _ => {
                self.browser.drive(|driver| driver.close_popup())?;
                self.is_using_extension = false;
            }
        }

        let missing = match step {
            Step::Visit { url } => {
                self.browser.drive(|driver| driver.visit(&fill(url))).map(|()| None)?
            }
            Step::NewTab { url } => {
                self.browser.drive(|driver| driver.new_tab(&fill(url))).map(|()| None)?
            }
            Step::SwitchTab { tab } => unless(
                self.browser.drive(|driver| driver.switch_tab(tab - 1))?,
                format!("tab {tab}"),
            ),
            Step::CloseTab {} => {
                unless(self.browser.drive(|driver| driver.close_tab())?, "second tab".to_owned())
            }
            Step::Type { text, into } => {
                let typed = self.browser.type_text(&fill(text), into.as_deref())?;
                into.as_ref().and_then(|selector| unless(typed, element(selector)))
            }
            Step::Press { keys } => {
                let keys: Vec<Key> = keys.iter().flat_map(|key| key.parse()).collect();
                self.browser.drive(|driver| driver.press(&keys)).map(|()| None)?
            }
            Step::Click { on } => match self.browser.aim_at(on, false)? {
                Some(point) => self.browser.drive(|driver| driver.click(point)).map(|()| None)?,
                None => Some(element(on)),
            },
            Step::OpenPopup {} => self.browser.drive(|driver| driver.open_popup()).map(|_| None)?,
            Step::ClosePopup {} => None,
            Step::Menu { on, item: Some(title) } => unless(
                self.choose(on, Choice::Title(&fill(title)))?,
                format!("menu item `{title}` on `{on}`"),
            ),
            Step::Menu { on, item: None } => return self.try_menu_items(on).map(|()| None),
            Step::Command { name: Some(name) } => unless(
                self.browser.drive(|driver| driver.run_command(name))?,
                format!("command `{name}`"),
            ),
            Step::Command { name: None } => return self.try_commands().map(|()| None),
            Step::Wait { seconds } => return self.wait((*seconds).into()).map(|()| None),
        };
        self.pause()?;
        if step.url().is_some() || matches!(step, Step::OpenPopup {}) {
            self.look_at_page(step.url().is_some())?;
        }
        Ok(missing)
    }

    fn choose(&mut self, selector: &str, item: Choice) -> Result<bool, Error> {
        self.browser.drive(|driver| driver.close_popup())?;
        let Some(point) = self.browser.aim_at(selector, true)? else { return Ok(false) };
        self.browser.drive(|driver| driver.choose_menu_item(point, item))
    }

    fn try_menu_items(&mut self, selector: &str) -> Result<(), Error> {
        for index in 0..MOST_TRIED {
            if !self.choose(selector, Choice::Index(index))? {
                break;
            }
            self.pause()?;
        }
        Ok(())
    }

    fn try_commands(&mut self) -> Result<(), Error> {
        let commands =
            self.build.package.manifest().get("/commands").and_then(|all| all.as_object());
        // Those that begin with an underscore are the browser's, and open a popup or sidebar.
        let names =
            commands.into_iter().flat_map(|all| all.keys()).filter(|name| !name.starts_with('_'));
        for name in names.take(MOST_TRIED) {
            self.browser.drive(|driver| driver.run_command(name))?;
            self.pause()?;
        }
        Ok(())
    }

    fn look_at_page(&mut self, is_web_page: bool) -> Result<(), Error> {
        if self.private_since.is_none() {
            return self.search_page();
        }
        if is_web_page && self.mode() == Mode::Private {
            let snapshot =
                self.browser.drive(|driver| driver.evaluate_in_page(Snapshot::EXPRESSION))?;
            if let Ok(snapshot) = serde_json::from_value(snapshot) {
                self.record.behaviour.note_page(snapshot, |address| self.markers.blank(address));
            }
        }
        Ok(())
    }
}

fn unless(was_found: bool, missing: String) -> Option<String> {
    (!was_found).then_some(missing)
}
