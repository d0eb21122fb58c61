//! The `serve` command.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZero;
use std::path::{self, Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use clap::Args;

use super::job_flags::{Forwarded, Limits, duration};
use super::{Failure, console, interrupt};
use crate::batch::{self, Job, Runner};
use crate::portal::{Gate, Server, Settings};

const DEFAULT_PORT: u16 = 8470;

#[derive(Debug, Args)]
#[command(mut_arg("format", |format| format.hide(true)))]
pub(super) struct Serve {
    /// An address, a port or both. Any address but loopback needs a token
    #[arg(long, value_name = "ADDRESS", value_parser = address, default_value = "127.0.0.1:8470")]
    listen: SocketAddr,
    /// A file with the token that clients must give [default: INCOGNIFY_TOKEN, if it is set]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A file with the token that lists every client's jobs [default: INCOGNIFY_OPERATOR_TOKEN, if it is set]
    #[arg(long, value_name = "FILE")]
    operator_token_file: Option<PathBuf>,
    /// A name by which clients reach the portal, with no port; may be given more than once
    #[arg(long, value_name = "NAME")]
    host_name: Vec<String>,
    /// Where jobs and uploads are kept
    #[arg(long, value_name = "FOLDER", default_value = "incognify-portal")]
    data: PathBuf,
    /// Run each upload in a browser, to confirm its breaches and verify its repair
    #[arg(long)]
    run_in_browser: bool,
    /// The largest upload
    #[arg(long, value_name = "MB", default_value = "200")]
    max_size: NonZero<u32>,
    /// How many jobs may wait
    #[arg(long, value_name = "N", default_value = "100")]
    queue: NonZero<usize>,
    /// Uploads a minute, for each client address
    #[arg(long, value_name = "N", default_value = "60")]
    rate: NonZero<u32>,
    /// How long a finished job is kept, as 30m, 12h or 7d
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "7d")]
    keep: Duration,
    #[command(flatten)]
    flags: Forwarded,
    #[command(flatten)]
    limits: Limits,
}

impl Serve {
    pub(super) fn run(&self) -> Result<u8, Failure> {
        let clients = token(self.token_file.as_deref(), "INCOGNIFY_TOKEN")?;
        let operators = token(self.operator_token_file.as_deref(), "INCOGNIFY_OPERATOR_TOKEN")?;
        let gate = Gate::new(self.listen.ip(), self.host_name.clone(), clients, operators)?;
        let runner =
            self.flags.runner(Job::Fix, self.run_in_browser.then_some(1.0), &self.limits)?;
        let server = Server::open(Settings {
            listen: self.listen,
            gate,
            data: path::absolute(&self.data).map_err(batch::Failure::io("find", &self.data))?,
            runner: Runner { always_a_page: true, ..runner },
            workers: self.limits.jobs(self.run_in_browser),
            max_bytes: u64::from(self.max_size.get()) << 20,
            max_waiting: self.queue.get(),
            uploads_per_minute: self.rate.get(),
            keep: self.keep,
        })?;
        interrupt::catch("Unfinished jobs go on at the next start.")?;
        console::log(&format!("Listening on http://{}\n", server.address()));
        if !self.run_in_browser {
            console::log(
                "Uploads are analysed and repaired, but not run. --run-in-browser verifies them too.\n",
            );
        }
        server.run(|failure| console::log_failure(&failure.into()))?;
        Ok(0)
    }
}

/// Never an argument, which any user of the machine could read.
fn token(file: Option<&Path>, variable: &str) -> Result<Option<String>, Failure> {
    let token = match file {
        Some(file) => Some(fs::read_to_string(file).map_err(batch::Failure::io("read", file))?),
        None => env::var_os(variable).map(|it| it.to_string_lossy().into_owned()),
    };
    Ok(token.map(|token| token.trim_start_matches('\u{FEFF}').trim().to_owned()))
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.replace("localhost", "127.0.0.1");
    let with_default_port = || Some((text.parse::<IpAddr>().ok()?, DEFAULT_PORT).into());
    let on_loopback = || Some((Ipv4Addr::LOCALHOST, text.parse().ok()?).into());
    let address = text.parse().ok().or_else(with_default_port).or_else(on_loopback);
    address.ok_or("expected an IP address, a port, or both, as in 127.0.0.1:8470")
}
