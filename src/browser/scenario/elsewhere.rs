//! The same scenario for a user who does other things in private windows.

use lol_html::html_content::{ContentType, TextType};
use lol_html::{RewriteStrSettings, doc_text, rewrite_str};

use super::{Page, Scenario, Step};
use crate::browser::Mode;
use crate::browser::web::without_query;

impl Scenario {
    /// Other markers change what the built-in pages say. This changes what is fixed: the private
    /// phases visit copies of all other pages, at other addresses and with other words in them.
    pub(crate) fn elsewhere(&self) -> Self {
        let built_in = Self::default();
        let is_usual = |url: &str| {
            let mut steps = built_in.phases.iter().flat_map(|phase| &phase.steps);
            steps.any(|step| step.url() == Some(url)) && self.page_at(url) == built_in.page_at(url)
        };
        let (mut twin, mut moved) = (self.clone(), Vec::<String>::new());
        let private = twin.phases.iter_mut().filter(|phase| phase.window == Mode::Private);
        for step in private.flat_map(|phase| &mut phase.steps) {
            match step {
                Step::Visit { url } | Step::NewTab { url } | Step::NewWindow { url }
                    if !is_usual(url) =>
                {
                    let known = moved.iter().position(|it| it == url);
                    let scheme = url.split(':').next().unwrap_or_default();
                    let number = known.unwrap_or(moved.len());
                    let other =
                        format!("{scheme}://www.{{host}}.example/{{path}}/{number}?q={{query}}");
                    if known.is_none() {
                        twin.pages.extend(self.page_at(url).map(|page| page.reworded(&other)));
                        moved.push(url.clone());
                    }
                    *url = other;
                }
                Step::Type { text, .. } | Step::Omnibox { text } if has_fixed_words(text) => {
                    "{typed}".clone_into(text);
                }
                // Patterns that check an address can take hours for a name as long as a twin's marker.
                Step::Type { text, .. } => *text = text.replace("{typed}.example", "other.example"),
                _ => {}
            }
        }
        twin
    }

    /// The index of the first private phase with an address or a text that is more than markers. A
    /// constant that is kept from then on may be kept because of it.
    pub(crate) fn first_with_fixed_input(&self) -> Option<usize> {
        let is_fixed = |step: &Step| match step {
            Step::Visit { url } | Step::NewTab { url } | Step::NewWindow { url } => {
                let rest = url.split_once("://www.{host}.example/{path}").map(|(_, rest)| rest);
                let rest =
                    rest.map(|it| it.trim_start_matches("/more").trim_start_matches("?q={query}"));
                let says_markers = |page: &Page| {
                    page.body.contains(">{title}<") && page.body.contains(r#""text">{text}<"#)
                };
                rest != Some("") || !self.page_at(url).is_some_and(says_markers)
            }
            Step::Type { text, .. } | Step::Omnibox { text } => has_fixed_words(text),
            _ => false,
        };
        self.phases
            .iter()
            .position(|it| it.window == Mode::Private && it.steps.iter().any(is_fixed))
    }

    fn page_at(&self, url: &str) -> Option<&Page> {
        let is_it = |other: &String| without_query(other) == without_query(url);
        self.pages.iter().find(|page| page.urls.iter().any(is_it))
    }
}

/// A number that is typed is a setting, and its field would take no word.
fn has_fixed_words(typed: &str) -> bool {
    !typed.contains('{') && typed.contains(char::is_alphabetic)
}

impl Page {
    fn reworded(&self, url: &str) -> Self {
        let reword = doc_text!(|text| {
            let is_shown = matches!(text.text_type(), TextType::Data | TextType::RCData);
            if is_shown && !text.as_str().trim().is_empty() {
                let words = if text.text_type() == TextType::Data { "{text}" } else { "{title}" };
                text.replace(words, ContentType::Text);
            }
            Ok(())
        });
        let settings = RewriteStrSettings::new().append_document_content_handler(reword);
        let body = rewrite_str(&self.body, settings).unwrap_or_default();
        Self { urls: vec![url.to_owned()], body, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_fixed_in_private_phases_changes() {
        assert_eq!(Scenario::default().elsewhere(), Scenario::default());
        let steps = "steps = [{ do = 'visit', url = 'https://clinic.example/' }]";
        let text = format!(
            "version = 1\n[[page]]\nurls = ['https://clinic.example']\n\
             body = '<title>Clinic</title><p id=a>Book<script>go()</script>'\n\
             [[phase]]\nwindow = 'normal'\n{steps}\n[[phase]]\nwindow = 'private'\n{steps}"
        );
        let scenario = Scenario::parse("s", &text).unwrap();
        let twin = scenario.elsewhere();
        assert_eq!(twin.phases[0], scenario.phases[0]);
        let url = twin.phases[1].steps[0].url().unwrap();
        assert_eq!(url, "https://www.{host}.example/{path}/0?q={query}");
        let body = &twin.page_at(url).unwrap().body;
        assert_eq!(body, "<title>{title}</title><p id=a>{text}<script>go()</script>");
    }
}
