//! What is inserted stands between `«` and `»`. Helper functions at a file's end are left out.

use super::Method;
use crate::flow::{Leak, Sinks, analyse};
use crate::package::Package;
use crate::platform::Browser::LegacyFirefox;
use crate::repair::guard::Planner;

const GUARD: Method = Method { is_session: false, user_switch: false };
const SESSION: Method = Method { is_session: true, user_switch: false };

#[track_caller]
fn check(method: Method, fixture: &str) {
    let parts = || fixture.split(['«', '»']);
    let (original, expected) = (
        Package::fixture(&parts().step_by(2).collect::<String>()),
        Package::fixture(&parts().collect::<String>()),
    );
    let analysis = analyse(&original, LegacyFirefox, Sinks::Local);
    let mut planner = Planner::new(&original, LegacyFirefox, &analysis);
    planner.method = method;
    let guarded = planner.plan(Leak::is_breach).unwrap();
    let repaired = guarded.plan.apply(&original).unwrap();
    for path in original.paths() {
        let text = repaired.text(path).unwrap();
        let edited = text.split("\nfunction incognify").next().unwrap();
        assert_eq!(edited.trim_end(), expected.text(path).unwrap().trim_end());
    }
    assert!(guarded.left.is_empty());
}

#[test]
fn a_module_tests_the_window_of_its_document_and_imports_after_its_directive() {
    check(
        GUARD,
        r#"//- bootstrap.js
/* Licence */
"use strict";

«Components.utils.import("resource://gre/modules/PrivateBrowsingUtils.jsm");
»// Keeps the title.
function keep(page) {
  «if (!PrivateBrowsingUtils.isWindowPrivate((page.ownerDocument || page).defaultView)) »Services.prefs.setCharPref("a", page.title);
}
function startup() Services.obs.addObserver(keep, "document-element-inserted", false);"#,
    );
}

#[test]
fn the_body_of_an_expression_closure_stays_an_expression() {
    check(
        GUARD,
        r#"//- bootstrap.js
Services.obs.addObserver(function (it) «(it.QueryInterface(Components.interfaces.nsIPrivateBrowsingChannel).isChannelPrivate ? undefined : »Services.prefs.setCharPref("a", it.URI.spec)«)», "http-on-modify-request", false);"#,
    );
}

#[test]
fn an_edit_in_an_attribute_is_escaped() {
    check(
        GUARD,
        r#"//- chrome.manifest
//- a.xul
<window><textbox onchange="«if (!Components.utils.import(&quot;resource://gre/modules/PrivateBrowsingUtils.jsm&quot;, {}).PrivateBrowsingUtils.isWindowPrivate(window)) »Services.prefs.setCharPref('a', this.value);"/></window>"#,
    );
}

#[test]
fn a_row_is_skipped_whole() {
    check(
        GUARD,
        r#"//- bootstrap.js
var insert = Services.storage.openDatabase(file).createStatement("INSERT INTO a VALUES (:url, :time)");
Services.obs.addObserver(function (it) {
  «if (!it.QueryInterface(Components.interfaces.nsIPrivateBrowsingChannel).isChannelPrivate) {
    »insert.params.url = it.URI.spec;
«  »  insert.params.time = Date.now();
«  »  insert.executeAsync();«
  }»
}, "http-on-modify-request", false);"#,
    );
}

#[test]
fn what_counts_on_a_skipped_entry_is_skipped_with_it() {
    check(
        GUARD,
        r#"//- bootstrap.js
var log = {};
Services.obs.addObserver(function (it) { var host = it.URI.host; «if (!it.QueryInterface(Components.interfaces.nsIPrivateBrowsingChannel).isChannelPrivate) { »if (!(host in log)) { log[host] = {}; } var entry = log[host]; entry.seen = true;« }» }, "http-on-modify-request", false);"#,
    );
}

#[test]
fn a_module_that_cfx_has_built_is_allowed_what_its_guard_requires() {
    check(
        GUARD,
        r#"//- bootstrap.js
//- harness-options.json
{ "name": "a", "metadata": { "a": { "permissions": { "private-browsing": true } } },
  "manifest": { "a/main": { "requirements": {«"sdk/private-browsing": "sdk/private-browsing",» "sdk/tabs": "sdk/tabs" } } } }
//- resources/a/lib/main.js
require("sdk/tabs").on("ready", function (tab) {
  «if (!require("sdk/private-browsing").isPrivate(tab)) »require("sdk/simple-storage").storage.last = tab.url;
});"#,
    );
}

#[test]
fn a_session_gives_a_function_one_view_of_its_list_throughout() {
    check(
        SESSION,
        r#"//- bootstrap.js
var hosts = [];
function count(it) {«
  incognifySession().begin(it.QueryInterface(Components.interfaces.nsIPrivateBrowsingChannel).isChannelPrivate);
  try {»
«  »  var last = hosts.length - 1;
«  »  «if (incognifySession().begin(it.QueryInterface(Components.interfaces.nsIPrivateBrowsingChannel).isChannelPrivate, hosts)) try {
    »hosts.push(it.URI.host);«
  } finally { incognifySession().end(); }»
«  »  save();
«  } finally { incognifySession().end(); }
»}
function save() {« incognifySession().begin(false); try {» Services.prefs.setCharPref("a", hosts.join()); «} finally { incognifySession().end(); } »}
Services.obs.addObserver(count, "http-on-modify-request", false);"#,
    );
}
