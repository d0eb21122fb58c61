//! Makes the writes to `storage.sync` that `rewrites/probe/sync-rate.js` hands over. The DevTools
//! protocol has no limit on their rate, and its writes reach the disk and `onChanged` like any other.

use serde_json::{Value, json};

use super::protocol::parse;
use super::targets::Reactions;

/// If `text`, which this context of an extension has logged, asks for a write.
pub(super) fn asked_for(text: &str, context: i64, origin: &str) -> Option<Reactions> {
    let request = String::from_iter(text.strip_prefix("incognify-sync ")?.chars().rev());
    let (method, argument): (String, Value) = parse(request.as_bytes())?;
    // A worker's origin is given with the path of its script.
    let id = origin.strip_prefix("chrome-extension://")?.split('/').next()?;
    let mut parameters = json!({ "id": id, "storageArea": "sync" });
    let command = match &*method {
        "set" => {
            parameters["values"] = argument;
            "Extensions.setStorageItems"
        }
        "remove" => {
            parameters["keys"] = if argument.is_array() { argument } else { json!([argument]) };
            "Extensions.removeStorageItems"
        }
        _ => "Extensions.clearStorageItems",
    };
    let done = json!({ "expression": "incognifyProbe.wroteSync()", "contextId": context });
    Some(vec![(command, parameters), ("Runtime.evaluate", done)])
}
