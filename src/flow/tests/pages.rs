//! The ways by which the extension's own pages load code and reach each other's.

use super::{check, check_listener};

const RECORDER: &str =
    "browser.tabs.onCreated.addListener((tab) => browser.storage.local.set(tab));";
const ASKS: &str = "browser.tabs.query({ active: true, currentWindow: true }).then(([tab]) =>";

#[test]
fn a_script_that_a_page_makes_is_run() {
    let make = "const script = document.createElement('script');";
    for loader in [
        format!("{make} script.src = 'parts/log.js';"),
        format!("{make} script.setAttribute('src', browser.runtime.getURL('/parts/log.js'));"),
        format!("{make} script.src = `parts/${{localStorage.part}}.js`;"),
        format!("{make} fetch('parts.json').then((it) => it.json()).then(([it]) => script.src = it);"),
        "const make = (tag, all) => Object.assign(document.createElement(tag), all); make('script', { src: 'parts/log.js' });".into(),
        "document.write('<script src=\"parts/log.js\"></script>');".into(),
        "document.write('<script src=\"parts/' + localStorage.part + '.js\"></script>');".into(),
        "import(`./parts/${localStorage.part}.js`);".into(),
    ] {
        check(&format!("{loader}\n//- parts/log.js\n{RECORDER} // leak"));
    }
    for source in ["'other.js'", "`theme-${localStorage.theme}.js`"] {
        check(&format!("{make} script.src = {source};\n//- parts/log.js\n{RECORDER}"));
    }
}

#[test]
fn the_address_of_such_a_script_is_a_request_too() {
    check(
        "browser.tabs.onCreated.addListener((tab) => {
           document.createElement('script').src = `https://api.example/?page=${tab.url}`; // leak
         });",
    );
}

fn with_element(members: &str, code: &str) {
    check(&format!(
        "//- popup.html
         <my-note><textarea></textarea></my-note><script src=popup.js></script>
         //- popup.js
         const save = (value) => browser.storage.local.set({{ value }}); // leak
         customElements.define('my-note', class extends HTMLElement {{ {members} }});
         {code}"
    ));
}

#[test]
fn a_custom_element_is_a_node() {
    for code in [
        "this.querySelector('textarea').oninput = (event) => save(event.target.value);",
        "this.addEventListener('input', (event) => save(event.target.value));",
        "save(this.shadowRoot.querySelector('textarea').value);",
        "save(this.attachShadow({ mode: 'open' }).querySelector('textarea').value);",
    ] {
        with_element(&format!("connectedCallback() {{ {code} }}"), "");
    }
}

#[test]
fn a_node_may_be_a_custom_element() {
    for (members, uses) in [
        ("add(tab) { save(tab.url); }", "add(tab)"),
        ("set page(url) { save(url); }", "page = tab.url"),
        ("connectedCallback() { save(this.page); }", "page = tab.url"),
        (
            "attributeChangedCallback(name, old, url) { save(url); }",
            "setAttribute('page', tab.url)",
        ),
    ] {
        with_element(members, &format!("{ASKS} document.querySelector('my-note').{uses});"));
    }
}

#[test]
fn one_window_may_call_anothers_function() {
    let save = "function save(url) { browser.storage.local.set({ url }); } // leak";
    let listener =
        |call: &str| format!("browser.tabs.onCreated.addListener((tab) => {call}(tab.url));");
    let frame = "//- frame.html\n<script src=frame.js></script>\n//- frame.js";
    for call in [
        "browser.extension.getViews()[0].save",
        "document.querySelector('iframe').contentWindow.save",
    ] {
        check(&format!("{}\n{frame}\n{save}", listener(call)));
    }
    for call in ["parent.save", "opener.save", "window.top.save"] {
        check(&format!("{save}\n{frame}\n{}", listener(call)));
    }
}

#[test]
fn what_is_added_to_the_browsers_objects_is_called() {
    for code in [
        "Storage.prototype.setObject = function (key, value) { save(value); }; localStorage.setObject('a', tab);",
        "for (const level of ['log', 'warn']) console[level] = save; console.warn(tab.url);",
        "const bus = new EventTarget(); bus.addEventListener('a', { handleEvent: (it) => save(it.detail) }); bus.dispatchEvent(new CustomEvent('a', { detail: tab.url }));",
        "const reader = new FileReader(); reader.addEventListener('load', function () { save(this.result); }); reader.readAsText(new Blob([tab.url]));",
        "document.ondragstart = (it) => it.dataTransfer.setData('text', tab.url); document.ondrop = (it) => save(it.dataTransfer.getData('text'));",
    ] {
        check_listener(true, code);
    }
}

#[test]
fn code_that_a_module_loader_runs_is_not_analysed() {
    let package = crate::package::Package::fixture(
        "//- popup.html\n<script src=require.js data-main=main></script>\n//- require.js\nvar define;",
    );
    let analysis = super::analyse(&package, crate::platform::Browser::Firefox, super::Sinks::Local);
    assert!(analysis.gaps.iter().any(|it| it.is_serious && it.cause.contains("RequireJS")));
}

#[test]
fn a_function_in_the_pages_own_world_reads_its_globals() {
    let inject = |world| {
        format!(
            "save(await browser.scripting.executeScript({{ target: {{ tabId: id }}, {world} func: () => window.dataLayer }}));"
        )
    };
    check_listener(true, &inject("world: 'MAIN',"));
    check_listener(false, &inject("world: 'ISOLATED',"));
    check_listener(false, &inject(""));
}

#[test]
fn the_browser_may_hand_an_address_to_a_page() {
    let page = |code: &str| {
        format!(
            "//- blocked.html\n<script src=blocked.js></script>\n//- blocked.js\nbrowser.storage.local.set({{ site: {code} }});"
        )
    };
    let rule = "browser.declarativeNetRequest.updateSessionRules({ addRules: [{ action: { redirect: { regexSubstitution: 'blocked.html?\\\\0' } } }] });";
    check(&format!("{rule}\n{} // leak", page("location.search")));
    check(&format!("{} // leak", page("location.ancestorOrigins[0]")));
    check(&page("location.search"));
}

#[test]
fn a_library_may_call_the_methods_of_what_a_factory_makes() {
    check(&format!(
        "//- popup.html\n<script src=popup.js></script>\n//- popup.js
         Widgets.define('list', () => ({{ init() {{ {ASKS} browser.storage.local.set(tab)); }} }})); // leak"
    ));
}

#[test]
fn what_jquery_fetches_from_the_pages_site_is_private() {
    for request in [
        "$.get('/me', save)",
        "$.getJSON('/me').then(save)",
        "$.ajax({ url: '/me', success: save })",
    ] {
        check(&format!(
            r#"//- jquery.js
            //- page.js
            const save = (value) => browser.storage.local.set({{ value }}); // leak
            {request};
            //- manifest.json
            {{ "manifest_version": 2, "content_scripts": [{{ "matches": ["<all_urls>"], "js": ["jquery.js", "page.js"] }}] }}"#
        ));
    }
}
