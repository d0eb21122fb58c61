//! Results go to standard output; progress and errors go to standard error.
//!
//! Every word passes through here, and is made [`printable`] whatever its maker has done.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use incognify::{Fix, Format, Options, printable};
use indicatif::ProgressBar;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

use super::Failure;
use super::flags::FormatName;

/// Shows the steps of browser runs for as long as it lives.
pub(super) struct Progress(ProgressBar);

impl Progress {
    /// A spinner on a terminal. In a log, one line for each run.
    pub(super) fn attach(options: &mut Options) -> Self {
        let spinner = ProgressBar::new_spinner();
        let (shown, last_run) = (spinner.clone(), Mutex::new(String::new()));
        options.on_progress(move |step| {
            if !shown.is_hidden() {
                shown.enable_steady_tick(Duration::from_millis(100));
                shown.set_message(printable(step).into_owned());
            } else if let (Ok(mut last), Some(run)) = (last_run.lock(), step.split(':').next())
                && *last != run
            {
                run.clone_into(&mut last);
                log(&format!("{run}…\n"));
            }
        });
        Self(spinner)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

pub(super) fn print(text: &str) -> Result<(), Failure> {
    write_result(plain(text))
}

pub(super) fn print_json(json: &str) -> Result<(), Failure> {
    write_result(escaped(json))
}

/// For a text with colours, in which all that is not ours has been made [`printable`].
pub(super) fn print_styled(text: &str) -> Result<(), Failure> {
    if is_colored(&io::stdout()) {
        return write_result(styled(text));
    }
    print(&anstream::adapter::strip_str(text).to_string())
}

pub(super) fn print_report(
    name: FormatName,
    render: impl FnOnce(Format) -> String,
) -> Result<(), Failure> {
    write_result(report(name, is_colored(&io::stdout()), render))
}

/// For when standard output is taken.
pub(super) fn log_report(name: FormatName, render: impl FnOnce(Format) -> String) {
    write_log(&report(name, is_colored(&io::stderr()), render));
}

/// A diff must be exact for `patch`, so it alone is left as it is, unless it goes to a terminal.
pub(super) fn print_diff(fix: &Fix) -> Result<(), Failure> {
    if !io::stdout().is_terminal() {
        return write_result(fix.exact_diff());
    }
    let line = |line: &str| {
        let color = match line.as_bytes().first() {
            Some(b'+') => Some(AnsiColor::Green),
            Some(b'-') => Some(AnsiColor::Red),
            _ => None,
        };
        let style = color.map(AnsiColor::on_default).unwrap_or_default();
        format!("{style}{}{style:#}\n", plain(line))
    };
    print_styled(&fix.diff().lines().map(line).collect::<String>())
}

pub(super) fn log(text: &str) {
    write_log(&plain(text));
}

/// Sends what the library logs to standard error, as far as `verbosity` asks for it.
pub(super) fn log_details(verbosity: u8) {
    struct Details;
    impl Write for Details {
        fn write(&mut self, line: &[u8]) -> io::Result<usize> {
            log(&String::from_utf8_lossy(line));
            Ok(line.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let level = match verbosity {
        0 => return,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    let lines =
        fmt::layer().with_writer(|| Details).with_target(false).with_timer(fmt::time::uptime());
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("incognify", level))
        .init();
}

pub(super) fn log_failure(failure: &Failure) {
    let [error, help] = [AnsiColor::Red, AnsiColor::Cyan].map(|color| color.on_default().bold());
    write_log(&format!("{error}error{error:#}: {}\n", plain(&failure.message)));
    if let Some(step) = &failure.next_step {
        write_log(&format!("{help}help{help:#}: {}\n", plain(step)));
    }
}

fn is_colored(stream: &impl anstream::stream::RawStream) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}

fn report(name: FormatName, is_colored: bool, render: impl FnOnce(Format) -> String) -> String {
    match name {
        FormatName::Text if is_colored => styled(&render(Format::ColoredText)),
        FormatName::Text => plain(&render(Format::Text)),
        FormatName::Html => plain(&render(Format::Html)),
        FormatName::Markdown => plain(&render(Format::Markdown)),
        FormatName::Json => escaped(&render(Format::Json)),
        FormatName::Sarif => escaped(&render(Format::Sarif)),
    }
}

/// A reader that has gone away, as `head` does, is no failure.
fn write_result(result: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut output = io::stdout().lock();
    match output.write_all(result.as_ref()).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

fn write_log(text: &str) {
    // There is nowhere left to report a failure of this.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Keeps the layout: lines and tabs.
fn plain(text: &str) -> String {
    let part = |part: &str| {
        let content = part.strip_suffix("\r\n").unwrap_or(part.trim_end_matches(['\n', '\t']));
        printable(content).into_owned() + &part[content.len()..]
    };
    text.split_inclusive(['\n', '\t']).map(part).collect()
}

/// Keeps the layout, and of all escape sequences those that set a colour.
fn styled(text: &str) -> String {
    let mut parts = text.split('\x1b');
    let first = parts.next().map(plain);
    let rest = parts.map(|part| {
        let after_numbers = part
            .strip_prefix('[')
            .map(|it| it.trim_start_matches(|c: char| c == ';' || c.is_ascii_digit()));
        match after_numbers {
            Some(rest) if rest.starts_with('m') => format!("\x1b{}", plain(part)),
            _ => plain(&format!("\x1b{part}")),
        }
    });
    first.into_iter().chain(rest).collect()
}

/// JSON can spell any character, so nothing is lost.
fn escaped(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for character in json.chars() {
        match printable(character.encode_utf8(&mut [0; 4])) {
            Cow::Owned(_) if character != '\n' => {
                text += &format!("\\u{:04x}", u32::from(character))
            }
            _ => text.push(character),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_and_colours_stay_and_all_else_goes() {
        assert_eq!(plain("a\tb\r\nc\rd\x1b[1m\u{9b}\u{202e}\n"), "a\tb\r\nc�d�[1m��\n");
        assert_eq!(styled("\x1b[1;31ma\x07\x1b[0m\x1b[2J\x1b]0;m"), "\x1b[1;31ma�\x1b[0m�[2J�]0;m");
        assert_eq!(escaped("[\n\"é\x7f\u{9b}\u{2066}\"]"), "[\n\"é\\u007f\\u009b\\u2066\"]");
    }
}
