//! Follows Chromium's events to know its pages and workers, and what they log.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::sync_writes;
use crate::browser::ConsoleMessage;

#[derive(Default)]
pub(super) struct Targets {
    /// By session.
    pub(super) attached: BTreeMap<String, Target>,
    /// How many targets have ever been attached.
    pub(super) count: usize,
    /// Each with the origin of the context that it came from.
    pub(super) console: Vec<(String, ConsoleMessage)>,
    pub(super) heap_snapshot: String,
}

pub(super) struct Target {
    pub(super) id: String,
    /// `page`, `service_worker` and so on.
    pub(super) kind: String,
    /// The normal and the private profile each have one.
    pub(super) profile: String,
    /// The value of [`Targets::count`] before this one.
    pub(super) number: usize,
    /// The origin of each JavaScript context. A content script's is its extension's.
    pub(super) contexts: BTreeMap<i64, String>,
    is_stopped: bool,
}

/// Commands that an event calls for, whose answers do not matter.
pub(super) type Reactions = Vec<(&'static str, Value)>;

impl Targets {
    pub(super) fn is_running(&self, session: &str) -> bool {
        self.attached.get(session).is_some_and(|target| !target.is_stopped)
    }

    /// A worker is also stopped in the ordinary course of things, and a page never.
    pub(super) fn has_crashed_page(&self) -> bool {
        self.attached
            .values()
            .any(|target| target.is_stopped && matches!(&*target.kind, "page" | "iframe"))
    }

    /// The session, target and id of each context of an origin.
    pub(super) fn contexts<'a>(
        &'a self,
        origin: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Target, i64)> {
        self.attached.iter().flat_map(move |(session, target)| {
            let own = target.contexts.iter().filter(move |(_, each)| each.starts_with(origin));
            own.map(move |(&context, _)| (session.as_str(), target, context))
        })
    }

    /// Gives the session that the reactions are for.
    pub(super) fn note<'a>(&mut self, event: &'a Value) -> (&'a str, Reactions) {
        let (method, details) = (text(&event["method"]), &event["params"]);
        let session = text(&event["sessionId"]);
        match method {
            "Target.attachedToTarget" => {
                let session = text(&details["sessionId"]);
                return (session, self.attach(session, &details["targetInfo"]));
            }
            "Target.detachedFromTarget" => drop(self.attached.remove(text(&details["sessionId"]))),
            "HeapProfiler.addHeapSnapshotChunk" => {
                self.heap_snapshot.push_str(text(&details["chunk"]))
            }
            "Page.javascriptDialogOpening" => {
                let accept = details["type"] == "beforeunload";
                return (
                    session,
                    vec![("Page.handleJavaScriptDialog", json!({ "accept": accept }))],
                );
            }
            "Runtime.consoleAPICalled" => {
                let words: Vec<_> =
                    details["args"].as_array().into_iter().flatten().map(describe).collect();
                let (is_error, text) = (details["type"] == "error", words.join(" "));
                if let Some((context, origin)) = self.context_of(session, details)
                    && let Some(reactions) = sync_writes::asked_for(&text, context, origin)
                {
                    return (session, reactions);
                }
                self.log(session, details, ConsoleMessage { is_error, text, stack: None });
            }
            "Log.entryAdded" => {
                self.console.extend(thrown_in_listener(text(&details["entry"]["text"])))
            }
            "Runtime.exceptionThrown" => {
                let details = &details["exceptionDetails"];
                let description = describe_exception(details);
                let stack = Some(format!("{description}\n{}", place_of_exception(details)));
                let message = ConsoleMessage { is_error: true, text: description, stack };
                self.log(session, details, message);
            }
            _ => {
                return (
                    session,
                    self.attached
                        .get_mut(session)
                        .map(|target| target.note(method, details))
                        .unwrap_or_default(),
                );
            }
        }
        (session, Vec::new())
    }

    /// A new target is held until we listen to it, so that nothing that it logs is missed.
    fn attach(&mut self, session: &str, info: &Value) -> Reactions {
        let target = Target {
            id: text(&info["targetId"]).to_owned(),
            kind: text(&info["type"]).to_owned(),
            profile: text(&info["browserContextId"]).to_owned(),
            number: self.count,
            contexts: BTreeMap::new(),
            is_stopped: false,
        };
        self.count += 1;
        self.attached.insert(session.to_owned(), target);
        vec![
            ("Runtime.enable", json!({})),
            ("Log.enable", json!({})),
            ("Page.enable", json!({})),
            (
                "Target.setAutoAttach",
                auto_attach(json!([{ "type": "iframe" }, { "type": "worker" }])),
            ),
            ("Runtime.runIfWaitingForDebugger", json!({})),
        ]
    }

    fn log(&mut self, session: &str, details: &Value, message: ConsoleMessage) {
        if let Some((_, origin)) = self.context_of(session, details) {
            self.console.push((origin.to_owned(), message));
        }
    }

    /// The id and origin of the context that an event came from.
    fn context_of(&self, session: &str, details: &Value) -> Option<(i64, &str)> {
        let context = details["executionContextId"].as_i64()?;
        Some((context, self.attached.get(session)?.contexts.get(&context)?))
    }
}

impl Target {
    fn note(&mut self, method: &str, details: &Value) -> Reactions {
        match method {
            "Runtime.executionContextCreated" => {
                let context = &details["context"];
                self.contexts.extend(
                    context["id"].as_i64().map(|id| (id, text(&context["origin"]).to_owned())),
                );
            }
            "Runtime.executionContextDestroyed" => {
                self.contexts.retain(|&id, _| details["executionContextId"] != id)
            }
            "Runtime.executionContextsCleared" => self.contexts.clear(),
            // This is also how a service worker's suspension and waking are told.
            "Inspector.targetCrashed" => {
                self.contexts.clear();
                self.is_stopped = true;
            }
            "Inspector.targetReloadedAfterCrash" => {
                self.is_stopped = false;
                return vec![("Runtime.runIfWaitingForDebugger", json!({}))];
            }
            _ => {}
        }
        Vec::new()
    }
}

/// The parameters of `Target.setAutoAttach`.
pub(super) fn auto_attach(filter: Value) -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter })
}

/// The extension APIs catch what a listener or callback throws, and log it with no context. Its
/// stack tells the origin.
fn thrown_in_listener(entry: &str) -> Option<(String, ConsoleMessage)> {
    let starts = ["Error in event handler: ", "Error handling response: "];
    let text = starts.iter().find_map(|start| entry.strip_prefix(start))?;
    let origin = text[text.rfind("chrome-extension://")?..].to_owned();
    Some((
        origin,
        ConsoleMessage { is_error: true, text: text.to_owned(), stack: Some(text.to_owned()) },
    ))
}

/// What is thrown need not be an `Error`, and then has no stack of its own. A rejection that the
/// browser made is put at the very start of the script, which is no place.
fn place_of_exception(details: &Value) -> String {
    let [line, column] =
        ["lineNumber", "columnNumber"].map(|field| details[field].as_u64().unwrap_or_default() + 1);
    let frame = &details["stackTrace"]["callFrames"][0];
    if frame.is_null() && (line, column) == (1, 1) {
        return String::new();
    }
    format!("{}:{line}:{column}", text(details.get("url").unwrap_or(&frame["url"])))
}

pub(super) fn describe_exception(details: &Value) -> String {
    details.get("exception").map_or_else(|| text(&details["text"]).to_owned(), describe)
}

fn describe(object: &Value) -> String {
    object["value"]
        .as_str()
        .or(object["description"].as_str())
        .map_or_else(|| object["value"].to_string(), str::to_owned)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
