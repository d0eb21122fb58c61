//! The parts of an extension's button and menus that all windows share, and that no API reads back.

use std::collections::BTreeMap;

use serde_json::Value;

pub(super) const NAME: &str = "what all windows show of the button and the menus";

/// The last setting of each part, from the calls that were made.
#[derive(Clone, Debug, Default)]
pub(super) struct Switches(BTreeMap<String, String>);

impl Switches {
    /// `arguments` are by name, as the probe reports them.
    pub(super) fn note(&mut self, call: &str, arguments: &Value) {
        let (first, second) = (&arguments["first"], &arguments["second"]);
        let is_for_one =
            first.is_number() || !first["tabId"].is_null() || !first["windowId"].is_null();
        let mut set = |part: &str, setting: Option<String>| match setting {
            Some(setting) => self.0.insert(part.to_owned(), setting),
            None => self.0.remove(part),
        };
        let off = |is_off: bool| is_off.then(|| "off".to_owned());
        match call.split_once('.').unwrap_or_default() {
            ("action" | "browserAction", _) if is_for_one => {}
            ("action" | "browserAction", method @ ("enable" | "disable")) => {
                set("button", off(method == "disable"));
            }
            ("action" | "browserAction", "setIcon") => {
                let path = &first["path"];
                let smallest = path.as_object().and_then(|it| it.values().next()).unwrap_or(path);
                set("icon", smallest.as_str().map(str::to_owned));
            }
            ("menus", "update") => {
                for switch in ["enabled", "visible"] {
                    if let Some(is_on) = second[switch].as_bool() {
                        set(
                            &format!("{switch} of {}", first.as_str().unwrap_or("an item")),
                            off(!is_on),
                        );
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn as_json(&self) -> Value {
        Value::from_iter(self.0.clone())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Switches;

    #[test]
    fn the_last_setting_for_all_windows_stays() {
        let mut switches = Switches::default();
        switches.note("action.disable", &json!({}));
        switches.note("action.enable", &json!({ "first": 4 }));
        switches.note("action.setIcon", &json!({ "first": { "path": { "16": "off.png" } } }));
        switches.note("action.setIcon", &json!({ "first": { "path": "on.png", "tabId": 4 } }));
        for (is_enabled, is_visible) in [(false, true), (true, false)] {
            let change = json!({ "enabled": is_enabled, "visible": is_visible });
            switches.note("menus.update", &json!({ "first": "save", "second": change }));
        }
        let expected = json!({ "button": "off", "icon": "off.png", "visible of save": "off" });
        assert_eq!(switches.as_json(), expected);
    }
}
