//! Runs the whole engine on a script in Node, which is much quicker than a browser.
//!
//! The script may define `visit(url)`, `type(text)` and `press(event)`, and call `store(value)`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::Error;
use crate::anonymize::stage::{Stage, scenery};
use crate::anonymize::trial::Trials;
use crate::anonymize::{Fault, Request, Subject};
use crate::browser::{Action, Markers, Scenario, Step};
use crate::finding::{Finding, Location, Place, Store};
use crate::package::Package;
use crate::platform::Browser;
use crate::script::{Span, offset_of};
use crate::trace::{Exception, News, Settings, StoreCall};

struct Node {
    child: Child,
    output: BufReader<ChildStdout>,
    script: String,
    markers: Markers,
    typed: String,
}

pub(super) fn with_trials<T>(
    code: &str,
    seed: u64,
    work: impl FnOnce(&mut Trials, &Request) -> T,
) -> T {
    let manifest = r#"{ "manifest_version": 2, "name": "a", "version": "1" }"#;
    let package = Package::from_files([("manifest.json", manifest), ("a.js", code)]).unwrap();
    let blame = |call: &StoreCall| {
        let start = offset_of(code, call.site.line, call.site.column);
        let sink = Location::new(&package, "a.js", Span { start, end: start + 5 });
        Some(Fault::of_finding(&Finding::new(&package, sink, call.store, "private data")))
    };
    let subject = Subject::new(&package, Vec::new(), &blame);

    let mut node = Command::new("node");
    node.arg("src/anonymize/tests/stage.mjs").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = node.spawn().unwrap();
    let mut node = Node {
        output: BufReader::new(child.stdout.take().unwrap()),
        child,
        script: subject.instrumented.package.text("a.js").unwrap().into_owned(),
        markers: scenery(&Scenario::default()).markers(seed),
        typed: String::new(),
    };
    let settings = Settings { seed, ..Settings::new(Browser::Firefox) };
    let request = Request {
        settings: &settings,
        finding: "",
        time: Duration::from_hours(1),
        progress: &|_| {},
    };
    let result = work(&mut Trials::new(&subject, &mut node, request.progress), &request);
    node.child.wait().unwrap();
    result
}

impl Node {
    fn ask(&mut self, question: &Value) -> News {
        writeln!(self.child.stdin.as_ref().unwrap(), "{question}").unwrap();
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        let mut news = News::default();
        for report in serde_json::from_str::<Vec<Value>>(&line).unwrap() {
            let text = report["text"].as_str().unwrap_or_default().to_owned();
            let site = || {
                let (_, place) = report["stack"].as_str().unwrap().split_once("a.js:").unwrap();
                let mut numbers = place.split([':', ')', '\n']).map(|it| it.parse().unwrap());
                Place {
                    file: "a.js".into(),
                    line: numbers.next().unwrap(),
                    column: numbers.next().unwrap(),
                }
            };
            let call = || StoreCall {
                site: site(),
                stack: vec![site()],
                store: Store::StorageLocal,
                is_sure: true,
            };
            match report["event"].as_str().unwrap() {
                "threw" => news.exceptions.push(Exception { kind: text, site: site() }),
                "stored" if self.markers.first_in(&text).is_some() => news.writes.push(call()),
                "stored" => news.values.push((call(), text)),
                _ => news.operations.push(serde_json::from_value(report).unwrap()),
            }
        }
        news
    }
}

impl Stage for Node {
    fn markers(&self) -> &Markers {
        &self.markers
    }

    fn begin(&mut self, _: &Scenario) -> Result<News, Error> {
        self.typed.clear();
        Ok(self.ask(&json!({ "script": self.script })))
    }

    fn act(&mut self, action: &Action) -> Result<News, Error> {
        let fill = |text| self.markers.fill(text, 1);
        let press = |key: &str| format!("globalThis.press?.({});", json!({ "key": key }));
        let call = match action {
            Action::Step(_, Step::Visit { url }) => {
                format!("globalThis.visit?.({})", json!(fill(url)))
            }
            Action::Step(_, Step::Press { keys }) => press(&keys[0]),
            Action::Step(_, Step::Type { text, .. }) => {
                let text = fill(text);
                self.typed += &text;
                let keys = String::from_iter(text.chars().map(|key| press(&key.to_string())));
                format!("{keys} globalThis.type?.({})", json!(self.typed))
            }
            _ => return Ok(News::default()),
        };
        Ok(self.ask(&json!({ "call": call })))
    }
}
