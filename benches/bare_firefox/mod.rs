//! The yardstick for browser runs: Firefox starts with a fresh profile, and quits.

use std::error::Error;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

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

pub(crate) fn timed(job: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    job().map(|()| start.elapsed().as_secs_f64())
}

pub(crate) fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or(f64::NAN)
}

/// Until its window is ready, which is when Marionette grants a session.
pub(crate) fn start_and_quit() -> Result<()> {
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
