//! One run of one browser, from finding its program to removing its profile.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use super::chromium::{self, Chromium};
use super::driver::Retained;
use super::firefox::{self, Firefox, Prepared};
use super::host::{self, Host, unusable_folder};
use super::legacy;
use super::process::{self, Dialer};
use super::profile::search_profile;
use super::{Driver, Key, Point, Reply, Search, Sighting, TestWeb, Workspace};
use crate::platform::Browser;
use crate::{Error, ErrorKind};

/// A headless browser with a fresh profile, whose only network is a test web. Dropping it kills
/// the browser and removes the profile.
pub(crate) struct TestBrowser {
    driver: Box<dyn Driver>,
    web: TestWeb,
    is_isolated: bool,
    prepared: Option<Prepared>,
    host: Host,
}

/// The browser's program: `executable` if given, or else the first of its names on `PATH`.
pub(crate) fn locate(browser: Browser, executable: Option<&Path>) -> Result<PathBuf, Error> {
    let (names, download): (&[&str], _) = match browser {
        Browser::Firefox => (&["firefox-esr", "firefox"], "https://www.firefox.com"),
        Browser::Chromium => {
            (&["chromium", "chromium-browser", "google-chrome"], "https://www.chromium.org")
        }
        Browser::LegacyFirefox => (&[], ""),
    };
    let found = match executable {
        Some(path) => which::which(path).ok(),
        None => names.iter().find_map(|name| which::which(name).ok()),
    };
    // A browser may be started in another folder.
    if let Some(program) = found.and_then(|program| path::absolute(program).ok()) {
        return Ok(program);
    }
    let message = match (executable, names) {
        (Some(path), _) => format!("{} is not a program that can be run", path.display()),
        (None, []) => legacy::NOT_NAMED.to_owned(),
        (None, _) => format!("{browser} was not found on PATH as {}", names.join(" or ")),
    };
    let help = names.first().map_or(legacy::HOW_TO_GET.to_owned(), |package| {
        format!(
            "install {browser} (`sudo apt install {package}` on Debian, or from {download}), or \
             name its program with --browser-path"
        )
    });
    Err(Error::new(ErrorKind::NoBrowser, message).help(help))
}

impl TestBrowser {
    #[cfg(test)]
    pub(crate) fn start(
        browser: Browser,
        executable: Option<&Path>,
        web: TestWeb,
        time_limit: Duration,
    ) -> Result<Self, Error> {
        Self::start_with(browser, executable, web, time_limit, |_| {})
    }

    /// The browser is killed when `time_limit` has passed, whatever it is doing. `prepare` sees its
    /// folder first.
    pub(crate) fn start_with(
        browser: Browser,
        executable: Option<&Path>,
        web: TestWeb,
        time_limit: Duration,
        prepare: impl FnOnce(&mut Workspace),
    ) -> Result<Self, Error> {
        let program = locate(browser, executable)?;
        let cannot_start = |cause: io::Error| match cause.kind() {
            io::ErrorKind::StorageFull => unusable_folder(&cause),
            _ => Error::new(
                ErrorKind::Browser,
                format!("cannot start {}: {cause}", program.display()),
            ),
        };
        let mut workspace = Workspace::new().map_err(|cause| unusable_folder(&cause))?;
        let prepared = Prepared::of(&program).filter(|_| browser == Browser::Firefox);
        prepared.iter().for_each(|it| it.copy_into(&workspace.profile()));
        prepare(&mut workspace);
        let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(cannot_start)?;
        let port = proxy.local_addr().map_err(cannot_start)?.port();
        let command = || match browser {
            Browser::Firefox => firefox::command(&program, &workspace, port),
            Browser::LegacyFirefox => legacy::command(&program, &workspace, port),
            Browser::Chromium => chromium::command(&program, &workspace, port, web.authority()),
        };
        let command = || {
            let mut command = command()?;
            web.visitor().map_or(Ok(()), |it| it.apply(browser, &mut command, &workspace))?;
            Ok(command)
        };
        let limits = host::limits(time_limit, &workspace);
        let (process, loopback) = process::start(&command, proxy, &limits).map_err(cannot_start)?;

        let is_isolated = loopback.dialer.is_isolated();
        let mut host = Host { browser, limits, process, workspace };
        let driver = connect(&mut host, loopback.dialer, &web);
        let driver = driver.map_err(|fault| host.explain(fault))?;
        // Only now, when Firefox trusts the authority. It stores a certificate first and its trust
        // afterwards, and one of its own requests that is verified in between caches it as not
        // trusted, for as long as the browser runs. Until now such requests have had to wait.
        web.serve(loopback.proxy).map_err(cannot_start)?;
        Ok(Self { driver, web, is_isolated, prepared, host })
    }

    /// Shows the test web's start page, which proves that the browser loads pages over HTTPS.
    pub(crate) fn open_start_page(&mut self) -> Result<(), Error> {
        self.drive(|driver| driver.visit(TestWeb::START_PAGE))?;
        let shown = self.drive(|driver| driver.evaluate_in_page("document.documentURI"))?;
        if shown == TestWeb::START_PAGE {
            return Ok(());
        }
        let cause = self.web.errors().pop().map(|it| format!(" ({it})")).unwrap_or_default();
        let message =
            format!("{} shows {shown} for the test web's start page{cause}", self.version());
        Err(Error::new(ErrorKind::Browser, message))
    }

    /// Uses the driver, and turns its faults into errors that a user can act on.
    pub(crate) fn drive<T>(
        &mut self,
        action: impl FnOnce(&mut dyn Driver) -> Reply<T>,
    ) -> Result<T, Error> {
        let _expectation = self.host.process.expect_answer();
        action(&mut *self.driver).map_err(|fault| self.host.explain(fault))
    }

    /// A large heap takes long, so only the limit of the whole run applies.
    pub(crate) fn search_memory(&mut self, needles: &[&str]) -> Result<Vec<Retained>, Error> {
        self.driver.search_memory(needles).map_err(|fault| self.host.explain(fault))
    }

    /// Types into an element of the current page, or into its first text field. Tells whether
    /// there was one.
    pub(crate) fn type_text(&mut self, text: &str, selector: Option<&str>) -> Result<bool, Error> {
        const TEXT_FIELD: &str = "input:is(:not([type]), [type=text], [type=search], [type=url]), textarea, [contenteditable]";
        if self.find(selector.unwrap_or(TEXT_FIELD), "element.focus()")?.is_none() {
            return Ok(false);
        }
        let keys: Vec<_> = text.chars().map(Key::from).collect();
        self.drive(|driver| driver.press(&keys)).map(|()| true)
    }

    /// Where to click an element of the current page, whose text is selected first if asked for.
    pub(crate) fn aim_at(&mut self, selector: &str, select: bool) -> Result<Option<Point>, Error> {
        self.find(
            selector,
            if select {
                "element.ownerDocument.getSelection().selectAllChildren(element)"
            } else {
                ""
            },
        )
    }

    /// Gives a list, slider or field a value, as its user would. Tells whether it was there.
    pub(crate) fn choose(&mut self, value: &str, selector: &str) -> Result<bool, Error> {
        // Through the prototype, since React takes a value that a script sets for its own.
        let action = format!(
            "Reflect.set(Object.getPrototypeOf(element), 'value', {}, element);
             for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, {{ bubbles: true }}))",
            serde_json::Value::from(value)
        );
        Ok(self.find(selector, &action)?.is_some())
    }

    pub(crate) fn version(&self) -> &str {
        self.driver.version()
    }

    pub(crate) fn web(&self) -> &TestWeb {
        &self.web
    }

    /// Whether the browser has a network namespace of its own.
    pub(crate) fn is_isolated(&self) -> bool {
        self.is_isolated
    }

    /// Works while the browser runs, and after it has ended.
    pub(crate) fn search_profile(&self, search: &Search) -> Vec<Sighting> {
        search_profile(&self.host.workspace, search)
    }

    /// `file` is as a [`Sighting`] names it. Empty if it is gone.
    pub(crate) fn read_in_profile(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.host.workspace.profile().join(file)).unwrap_or_default()
    }

    /// Lets the browser write what it holds, and waits until it has ended.
    pub(crate) fn quit(&mut self) -> Result<(), Error> {
        self.drive(|driver| driver.quit())?;
        let _expectation = self.host.process.expect_answer();
        self.host.process.wait();
        self.host.check_end()?;
        self.prepared.iter().for_each(|it| it.keep_from(&self.host.workspace.profile()));
        Ok(())
    }

    /// Ends the browser as a crash would.
    pub(crate) fn kill(&mut self) {
        self.host.process.kill();
    }

    /// Runs `action` on the first visible match, and gives the middle of its first line. `>>>` in
    /// a selector leads into a shadow tree or a frame. Firefox 68 must understand the code too.
    fn find(&mut self, selector: &str, action: &str) -> Result<Option<Point>, Error> {
        let levels = serde_json::Value::from_iter(selector.split(">>>"));
        let expression = format!(
            "(() => {{
                let element, root = document;
                const frames = [];
                for (const selector of {levels}) {{
                    if (element && element.contentDocument) frames.push(element);
                    if (element) root = element.shadowRoot || element.contentDocument;
                    element = root && [...root.querySelectorAll(selector)].find((each) => each.shadowRoot || each.getClientRects().length);
                    if (!element) return null;
                }}
                element.scrollIntoView({{ block: 'nearest', behavior: 'instant' }});
                {action};
                const content = new Range();
                content.selectNodeContents(element);
                const box = content.getClientRects()[0] || element.getClientRects()[0];
                const point = box && {{ x: box.x + box.width / 2, y: box.y + box.height / 2 }};
                for (const frame of point ? frames : []) {{
                    point.x += frame.getBoundingClientRect().x + frame.clientLeft;
                    point.y += frame.getBoundingClientRect().y + frame.clientTop;
                }}
                return point || null;
            }})()"
        );
        self.drive(|driver| Ok(serde_json::from_value(driver.evaluate_in_page(&expression)?)?))
    }
}

fn connect(host: &mut Host, dialer: Dialer, web: &TestWeb) -> Reply<Box<dyn Driver>> {
    let Host { browser, process, workspace, .. } = host;
    let _expectation = process.expect_answer();
    Ok(match browser {
        Browser::LegacyFirefox => {
            Box::new(legacy::connect(process, dialer, workspace, web.authority())?)
        }
        Browser::Firefox => {
            Box::new(Firefox::connect(process, dialer, workspace, web.authority())?)
        }
        Browser::Chromium => Box::new(Chromium::connect(process, workspace)?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::Scenario;

    /// `STARTS=500 cargo test --lib every_firefox -- --ignored`
    #[test]
    #[ignore = "takes a second or two for each start"]
    fn every_firefox_loads_https_at_the_first_try() {
        let starts = std::env::var("STARTS").map_or(500, |it| it.parse().unwrap());
        let scenario = Scenario::default();
        let failure = |_| {
            let web = TestWeb::new(&scenario, &scenario.markers(0)).unwrap();
            let browser = TestBrowser::start(Browser::Firefox, None, web, Duration::from_mins(2));
            browser.and_then(|mut it| it.open_start_page()).err().map(|error| error.to_string())
        };
        assert_eq!(Vec::from_iter((0..starts).filter_map(failure)), [""; 0]);
    }
}
