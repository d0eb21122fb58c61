//! A key press, described fully enough that either browser can make a real event of it.

use std::str::FromStr;

use serde::Serialize;

/// The fields are those of a `KeyboardEvent`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Key {
    pub(super) key: String,
    pub(super) code: String,
    pub(super) key_code: u32,
    pub(super) shift_key: bool,
    pub(super) ctrl_key: bool,
    pub(super) alt_key: bool,
}

impl Key {
    fn named(name: &str) -> Option<Self> {
        let key_code = match name {
            "Backspace" => 8,
            "Tab" => 9,
            "Enter" => 13,
            "Escape" => 27,
            "PageUp" => 33,
            "PageDown" => 34,
            "End" => 35,
            "Home" => 36,
            "ArrowLeft" => 37,
            "ArrowUp" => 38,
            "ArrowRight" => 39,
            "ArrowDown" => 40,
            "Delete" => 46,
            _ => return None,
        };
        Some(Self { key: name.to_owned(), code: name.to_owned(), key_code, ..Self::default() })
    }
}

impl From<char> for Key {
    fn from(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let (code, key_code) = match upper {
            'A'..='Z' => (format!("Key{upper}"), upper.into()),
            '0'..='9' => (format!("Digit{upper}"), upper.into()),
            ' ' => ("Space".to_owned(), upper.into()),
            '\n' => return Self::named("Enter").unwrap_or_default(),
            _ => (String::new(), 0),
        };
        let shift_key = character.is_ascii_uppercase();
        Self { key: character.into(), code, key_code, shift_key, ..Self::default() }
    }
}

impl FromStr for Key {
    type Err = String;

    /// Reads `a`, `Enter` or `Ctrl+Shift+K`.
    fn from_str(name: &str) -> Result<Self, String> {
        let mut characters = name.chars();
        match (name.split_once('+'), characters.next(), characters.next()) {
            (_, Some(character), None) => Ok(character.into()),
            (Some(("Ctrl", rest)), ..) => Ok(Self { ctrl_key: true, ..rest.parse()? }),
            (Some(("Alt", rest)), ..) => Ok(Self { alt_key: true, ..rest.parse()? }),
            (Some(("Shift", rest)), ..) => Ok(Self { shift_key: true, ..rest.parse()? }),
            _ => Self::named(name).ok_or_else(|| {
                format!("`{name}` is neither one character nor a key such as Enter or Ctrl+a")
            }),
        }
    }
}
