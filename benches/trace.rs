//! `trace` and `fix` of a small extension, beside a bare start and quit of Firefox with a fresh
//! profile. Given a folder of extensions, also the median `fix` of those.
//!
//! `cargo bench --bench trace [-- FOLDER]`
#![allow(clippy::print_stdout, reason = "a benchmark's result is what it prints")]

use std::error::Error;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EXTENSION: &str = "corpus/visit-log/extension";
const ROUNDS: usize = 3;

/// Marionette picks a free port. The proxy is one where nothing listens, so Firefox reaches nothing.
const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.socks", "127.0.0.1");
user_pref("network.proxy.socks_port", 1);
user_pref("network.proxy.socks5_remote_dns", true);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
"#;

fn main() -> Result<()> {
    let mut seconds = [Vec::new(), Vec::new(), Vec::new()];
    // The first run on a machine leaves the prepared profile that all others start from.
    trace()?;
    for _ in 0..ROUNDS {
        for (job, times) in [start_and_quit, trace, fix].into_iter().zip(&mut seconds) {
            times.push(timed(job)?);
        }
    }
    let [bare, traced, fixed] = seconds.map(median);
    println!("Firefox alone {bare:.2} s");
    let show = |job: &str, time: f64| println!("{job} {time:.2} s: {:.1} times", time / bare);
    show("trace --no-patterns", traced);
    show("fix", fixed);

    let Some(folder) = std::env::args().skip(1).find(|it| !it.starts_with("--")) else {
        return Ok(());
    };
    let mut times = Vec::new();
    for entry in fs::read_dir(folder)? {
        let input = entry?.path();
        match timed(|| Ok(incognify::fix(&input, &incognify::Options::default()).map(drop)?)) {
            Ok(time) => times.push(time),
            Err(error) => println!("left out: {error}"),
        }
    }
    show(&format!("the median fix of {}", times.len()), median(times));
    Ok(())
}

fn timed(job: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    job().map(|()| start.elapsed().as_secs_f64())
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or(f64::NAN)
}

fn fix() -> Result<()> {
    let fix = incognify::fix(EXTENSION, &incognify::Options::default())?;
    let is_verified = fix.report().outcome() == Some(incognify::Outcome::Verified);
    Ok(is_verified.then_some(()).ok_or("the repair was not verified")?)
}

fn trace() -> Result<()> {
    let mut options = incognify::Options::default();
    options.no_patterns = true;
    let report = incognify::trace(EXTENSION, &options)?;
    let is_confirmed =
        report.findings().iter().any(|it| it.status() == incognify::Status::Confirmed);
    Ok(is_confirmed.then_some(()).ok_or("the leak was not confirmed")?)
}

/// Until its window is ready, which is when Marionette grants a session.
fn start_and_quit() -> Result<()> {
    let profile = tempfile::tempdir()?;
    fs::write(profile.path().join("user.js"), PREFERENCES)?;
    let mut firefox = Command::new("firefox-esr");
    firefox.args(["--headless", "--no-remote", "--marionette", "--profile"]).arg(profile.path());
    let mut firefox =
        firefox.env("HOME", profile.path()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let port = (0..6_000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        fs::read_to_string(profile.path().join("MarionetteActivePort"))
            .ok()?
            .trim()
            .parse::<u16>()
            .ok()
    });
    let talked = port.ok_or_else(|| "Firefox did not start".into()).and_then(open_session_and_quit);
    if talked.is_err() {
        firefox.kill()?;
    }
    firefox.wait()?;
    talked
}

fn open_session_and_quit(port: u16) -> Result<()> {
    let mut socket = BufReader::new(TcpStream::connect(("127.0.0.1", port))?);
    for command in [None, Some("WebDriver:NewSession"), Some("Marionette:Quit")] {
        if let Some(message) = command.map(|name| format!(r#"[0,1,"{name}",{{}}]"#)) {
            write!(socket.get_mut(), "{}:{message}", message.len())?;
        }
        let mut length = Vec::new();
        socket.read_until(b':', &mut length)?;
        socket
            .read_exact(&mut vec![0; String::from_utf8(length)?.trim_end_matches(':').parse()?])?;
    }
    Ok(())
}
