//! Running JavaScript in pages and workers that may go away at any moment.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::protocol::Pending;
use super::{Chromium, targets, unless_gone};
use crate::browser::driver::{Driver, Fault, Reply};

impl Chromium {
    /// Calls one of the agent's commands.
    pub(super) fn call<T: DeserializeOwned>(&mut self, name: &str, argument: Value) -> Reply<T> {
        let value = self.evaluate(&self.agent.clone(), &format!("commands.{name}({argument})"))?;
        if !self.connection.targets.is_running(&self.agent) {
            return Err(Fault::Crashed);
        }
        Ok(serde_json::from_value(value)?)
    }

    pub(super) fn evaluate(&mut self, session: &str, expression: &str) -> Reply<Value> {
        let pending = self.begin_evaluating(session, None, expression)?;
        Ok(self.finish_evaluating(pending)?.unwrap_or_default())
    }

    pub(super) fn begin_evaluating(
        &mut self,
        session: &str,
        context: Option<i64>,
        expression: &str,
    ) -> Reply<Pending> {
        let mut parameters = json!({ "expression": format!("({expression}\n)"), "awaitPromise": true, "returnByValue": true });
        if let Some(context) = context {
            parameters["contextId"] = context.into();
        }
        self.connection.send(session, "Runtime.evaluate", parameters)
    }

    /// Gives `None` if the context went away.
    pub(super) fn finish_evaluating(&mut self, pending: Pending) -> Reply<Option<Value>> {
        let Some(mut outcome) = unless_gone(self.connection.finish(pending))? else {
            return Ok(None);
        };
        match outcome.get("exceptionDetails") {
            Some(details) => Err(Fault::Refused(targets::describe_exception(details))),
            None => Ok(Some(outcome["result"]["value"].take())),
        }
    }

    /// Chromium's menus and shortcuts are out of the protocol's reach, so the event that they
    /// would cause is dispatched in the background. `script` has the active tab in `tab`, and passes
    /// the dispatch to `feignInput`.
    pub(super) fn dispatch(&mut self, script: &str) -> Reply<bool> {
        let (tab, is_split) = (self.active_page()?.tab, self.extension.is_split);
        let answers = self.evaluate_in_extension(&format!(
            "((tab) => {{
                const feignInput = globalThis.incognifyProbe?.feignInput ?? ((dispatch) => dispatch());
                if (self.document || ({is_split} && chrome.extension.inIncognitoContext !== tab.incognito)) return false;
                {script};
                return true;
            }})({tab})"
        ))?;
        Ok(answers.contains(&Value::Bool(true)))
    }
}
