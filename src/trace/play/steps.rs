//! What each step of a scenario does.

use std::thread;
use std::time::Duration;

use serde_json::json;

use super::{Cue, Observer, Player};
use crate::Error;
use crate::browser::{Choice, Key, Mode, MouseEvent, Point, Step, TabChange};

/// How many menu items or commands a step tries when it names none. Some extensions have fifty.
const MOST_TRIED: usize = 3;

/// An extension may open another tab for each that is closed.
const MOST_TABS: usize = 30;

/// Longer than the browsers' own threshold for being idle.
const IDLE_SECONDS: u64 = 90;

/// The event comes with the next frame, and never from a page that is too short.
const SCROLL: &str = "new Promise((resolve) => {
    addEventListener('scroll', () => setTimeout(resolve), { once: true });
    matchMedia('(scripting: none)').matches ? resolve() : setTimeout(resolve, 500);
    scrollBy({ top: innerHeight, behavior: 'instant' });
})";

impl<O: Observer> Player<'_, O> {
    /// Gives what the step named and did not find, if anything. A step that names nothing is meant
    /// for the extensions that have such a thing, and is silent about the others.
    pub(super) fn take_step(&mut self, step: &Step) -> Result<Option<String>, Error> {
        let (markers, phase) = (self.scene.markers, self.scene.phase);
        let fill = |template| markers.fill(template, phase);
        let element = |selector| format!("element `{selector}`");
        if !matches!(step, Step::Visit { .. }) && std::mem::take(&mut self.has_left_window) {
            let own = self.scene.mode();
            self.scene.browser.drive(|driver| driver.use_window(own))?;
        }
        if step.uses_extension() {
            self.scene.is_using_extension = true;
        } else if !step.stays_in_page() {
            self.close_popup()?;
        }

        let missing = match step {
            Step::Visit { url } => {
                self.scene.browser.drive(|driver| driver.visit(&fill(url))).map(|()| None)?
            }
            Step::NewTab { url } => {
                self.scene.browser.drive(|driver| driver.new_tab(&fill(url))).map(|()| None)?
            }
            Step::ContainerTab {} => unless(
                self.scene.browser.drive(|driver| driver.container_tab())?,
                "container".to_owned(),
            ),
            Step::SwitchTab { tab } => unless(
                self.scene.browser.drive(|driver| driver.switch_tab(tab - 1))?,
                format!("tab {tab}"),
            ),
            Step::CloseTab {} => unless(
                self.scene.browser.drive(|driver| driver.close_tab())?,
                "second tab".to_owned(),
            ),
            Step::CloseTabs {} => self.close_tabs().map(|()| None)?,
            Step::MoveTab {} => unless(
                self.scene.browser.drive(|driver| driver.move_tab())?,
                "second tab".to_owned(),
            ),
            Step::PinTab {} => self.change_tab(TabChange::Pin)?,
            Step::MuteTab {} => self.change_tab(TabChange::Mute)?,
            Step::Zoom { percent } => self.change_tab(TabChange::Zoom(*percent))?,
            Step::NewWindow { url } => {
                self.scene.browser.drive(|driver| driver.new_window())?;
                self.settle()?;
                self.scene.browser.drive(|driver| driver.visit(&fill(url))).map(|()| None)?
            }
            Step::CloseWindow {} => unless(
                self.scene.browser.drive(|driver| driver.close_window())?,
                "second window".to_owned(),
            ),
            Step::SwitchWindow {} => self.switch_window().map(|()| None)?,
            Step::LeaveWindow {} => {
                self.has_left_window = true;
                self.scene.browser.drive(|driver| driver.leave_window()).map(|()| None)?
            }
            Step::Type { text, into } => {
                // A marker would say that it was typed in the phase's kind of window.
                let is_elsewhere = self.own_window.is_some_and(|it| it != self.scene.mode());
                let text = if is_elsewhere { text.replace(['{', '}'], "") } else { fill(text) };
                let typed = self.scene.browser.type_text(&text, into.as_deref())?;
                into.as_ref().and_then(|selector| unless(typed, element(selector)))
            }
            Step::Press { keys } => {
                let keys: Vec<Key> = keys.iter().flat_map(|key| key.parse()).collect();
                self.scene.browser.drive(|driver| driver.press(&keys)).map(|()| None)?
            }
            Step::Click { on, holding } => unless(
                self.use_mouse(on, false, |at| MouseEvent::clicks(at, 1, *holding))?,
                element(on),
            ),
            Step::DoubleClick { on, holding } => unless(
                self.use_mouse(on, false, |at| MouseEvent::clicks(at, 2, *holding))?,
                element(on),
            ),
            Step::RightClick { on } => match self.scene.browser.aim_at(on, false)? {
                Some(at) => self.scene.browser.drive(|it| it.right_click(at)).map(|()| None)?,
                None => Some(element(on)),
            },
            Step::Hover { on } => {
                unless(self.use_mouse(on, false, |at| vec![MouseEvent::hover(at)])?, element(on))
            }
            Step::Drag { from, button, moves } => unless(
                self.use_mouse(from, false, |at| MouseEvent::drag(at, *button, moves))?,
                element(from),
            ),
            Step::Select { on } => {
                unless(self.use_mouse(on, true, MouseEvent::release)?, element(on))
            }
            Step::Choose { value, on } => {
                unless(self.scene.browser.choose(&fill(value), on)?, element(on))
            }
            Step::Scroll {} => {
                self.scene.browser.drive(|driver| driver.evaluate_in_page(SCROLL)).map(|_| None)?
            }
            Step::OpenPopup {} => {
                self.scene.browser.drive(|driver| driver.open_popup()).map(|_| None)?
            }
            Step::OpenPageAction {} => {
                self.scene.browser.drive(|driver| driver.open_page_action()).map(|_| None)?
            }
            Step::ClosePopup {} => None,
            Step::OpenSidebar {} => unless(
                self.scene.browser.drive(|driver| driver.open_sidebar())?,
                "sidebar".to_owned(),
            ),
            Step::OpenOptions {} => unless(
                self.open_own_page(&["/options_ui/page", "/options_page"])?,
                "options page".to_owned(),
            ),
            Step::OpenNewTabPage {} => unless(
                self.open_own_page(&["/chrome_url_overrides/newtab"])?,
                "new-tab page".to_owned(),
            ),
            Step::GroupTab { title } => unless(
                self.scene.browser.drive(|driver| driver.group_tab(&fill(title)))?,
                "way to group tabs".to_owned(),
            ),
            Step::Bookmark {} => self.scene.browser.drive(|it| it.bookmark()).map(|()| None)?,
            Step::Watch { seconds } => self.watch(*seconds).map(|()| None)?,
            Step::Menu { on, number: Some(number), .. } => unless(
                self.choose(on, Choice::Index(number - 1))?,
                format!("menu item {number} on `{on}`"),
            ),
            Step::Menu { on, item: Some(title), .. } => unless(
                self.choose(on, Choice::Title(&fill(title)))?,
                format!("menu item `{title}` on `{on}`"),
            ),
            Step::Menu { on, .. } => return self.try_menu_items(step, on).map(|()| None),
            Step::Command { name: Some(name) } => unless(
                self.scene.browser.drive(|driver| driver.run_command(name))?,
                format!("command `{name}`"),
            ),
            Step::Command { name: None } => return self.try_commands(step).map(|()| None),
            Step::Omnibox { text } => {
                let input =
                    json!({ "text": fill(text), "isPrivate": self.scene.mode() == Mode::Private });
                let was_heard = self.command("omnibox", input)?;
                unless(was_heard, "listener for the address bar".to_owned())
            }
            Step::Idle {} => {
                self.command("idle", true)?;
                self.wait(IDLE_SECONDS)?;
                self.command("idle", false).map(|_| None)?
            }
            Step::Set { .. } => unless(
                self.command("set", step)?,
                "script outside private windows that can reach that storage".to_owned(),
            ),
            Step::Evaluate { code } => self
                .scene
                .browser
                .drive(|driver| {
                    driver.evaluate_in_extension(&fill(code)).map_err(|it| it.while_evaluating())
                })
                .map(|_| None)?,
            Step::Restart {} => self.install().map(|()| None)?,
            Step::Wait { seconds } => return self.wait((*seconds).into()).map(|()| None),
        };
        self.await_reaction()?;
        Ok(missing)
    }

    /// One of the extension's controls may open a tab or a window, and the next step must find it loaded.
    fn await_reaction(&mut self) -> Result<(), Error> {
        if self.scene.is_using_extension {
            self.settle()?;
            self.own_window = self.scene.browser.drive(|driver| driver.follow_extension())?;
        }
        self.pause()
    }

    pub(super) fn close_popup(&mut self) -> Result<(), Error> {
        (self.scene.is_using_extension, self.own_window) = (false, None);
        self.scene.browser.drive(|driver| driver.close_popup())
    }

    fn use_mouse(
        &mut self,
        selector: &str,
        select: bool,
        events: impl FnOnce(Point) -> Vec<MouseEvent>,
    ) -> Result<bool, Error> {
        let Some(point) = self.scene.browser.aim_at(selector, select)? else { return Ok(false) };
        self.scene.browser.drive(|driver| driver.use_mouse(&events(point))).map(|()| true)
    }

    fn close_tabs(&mut self) -> Result<(), Error> {
        for _ in 0..MOST_TABS {
            if !self.scene.browser.drive(|driver| driver.close_tab())? {
                break;
            }
            self.settle()?;
        }
        Ok(())
    }

    fn change_tab(&mut self, change: TabChange) -> Result<Option<String>, Error> {
        self.scene.browser.drive(|driver| driver.change_tab(change)).map(|()| None)
    }

    /// Gives the normal window the focus for a moment.
    fn switch_window(&mut self) -> Result<(), Error> {
        let own = self.scene.mode();
        self.scene.browser.drive(|driver| driver.use_window(Mode::Normal))?;
        self.pause()?;
        self.scene.browser.drive(|driver| driver.use_window(own))
    }

    /// Real time passes, for what the extension's clock does not move: media, and the browser's
    /// own reports on a page.
    fn watch(&mut self, seconds: u32) -> Result<(), Error> {
        (0..seconds).try_for_each(|_| {
            thread::sleep(Duration::from_secs(1));
            self.pause()
        })
    }

    /// In a new tab. `keys` are where the manifest may name it.
    fn open_own_page(&mut self, keys: &[&str]) -> Result<bool, Error> {
        let manifest = self.scene.build.package.manifest();
        let page = keys.iter().find_map(|key| manifest.string(key));
        let Some(page) = page.map(|page| page.trim_start_matches('/')) else { return Ok(false) };
        self.scene.browser.drive(|driver| {
            driver.close_popup()?;
            let address = driver.address_of(page);
            // Chromium lets no extension open another's page, and its driver is one.
            driver.new_tab("about:blank")?;
            driver.visit(&address).map(|()| true)
        })
    }

    fn choose(&mut self, selector: &str, item: Choice) -> Result<bool, Error> {
        self.scene.browser.drive(|driver| driver.close_popup())?;
        let Some(point) = self.scene.browser.aim_at(selector, true)? else { return Ok(false) };
        self.scene.browser.drive(|driver| driver.choose_menu_item(point, item))
    }

    fn try_menu_items(&mut self, step: &Step, selector: &str) -> Result<(), Error> {
        for index in 0..MOST_TRIED {
            if !self.choose(selector, Choice::Index(index))? {
                break;
            }
            self.await_reaction()?;
            self.tell(&Cue::TriedOne(step))?;
        }
        Ok(())
    }

    fn try_commands(&mut self, step: &Step) -> Result<(), Error> {
        let commands =
            self.scene.build.package.manifest().get("/commands").and_then(|all| all.as_object());
        // Those that begin with an underscore are the browser's, and open a popup or sidebar.
        let names =
            commands.into_iter().flat_map(|all| all.keys()).filter(|name| !name.starts_with('_'));
        for name in names.take(MOST_TRIED) {
            self.close_popup()?;
            self.scene.is_using_extension = true;
            self.scene.browser.drive(|driver| driver.run_command(name))?;
            self.await_reaction()?;
            self.tell(&Cue::TriedOne(step))?;
        }
        Ok(())
    }
}

fn unless(was_found: bool, missing: String) -> Option<String> {
    (!was_found).then_some(missing)
}
