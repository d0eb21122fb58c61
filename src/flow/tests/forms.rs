//! What is typed into the extension's own pages, and what comes back out of their DOM.

use super::check;

#[track_caller]
fn check_popup(leaks: bool, markup: &str, code: &str) {
    let mark = if leaks { "// leak" } else { "" };
    check(&format!(
        "//- popup.html\n{markup}<script src='popup.js'></script>\n//- popup.js
         const save = (value) => browser.storage.local.set({{ value }}); {mark}
         const byId = (id) => document.getElementById(id);
         browser.tabs.query({{}}).then(([tab]) => {{ {code} }});"
    ));
}

#[test]
fn typed_text_is_private_however_it_is_read() {
    let form = "<form id='form'><textarea id='note' name='note'></textarea></form>";
    check_popup(true, form, "save(new FormData(byId('form')).get('note'));");
    check_popup(true, form, "save(note.value);");
    check_popup(
        true,
        form,
        "byId('note').onpaste = (event) => save(event.clipboardData.getData('text'));",
    );
    check_popup(true, "<div id='note' contenteditable></div>", "save(byId('note').innerHTML);");
    check_popup(
        true,
        "",
        "document.body.innerHTML = '<textarea id=note></textarea>'; save(byId('note').value);",
    );
    check_popup(
        true,
        "<template id='row'><input></template>",
        "save(byId('row').content.cloneNode(true).firstChild.value);",
    );
    check_popup(true, "", "save(prompt('Note'));");

    let settings = "<form id='form'><input type='checkbox' id='dark'></form>";
    check_popup(
        false,
        settings,
        "save([...new FormData(byId('form')), dark.value, byId('form').innerHTML]);",
    );
}

#[test]
fn an_address_comes_back_out_of_attributes_and_values() {
    let list =
        r#"document.body.innerHTML = `<a data-tab-url="${tab.url}" data-kind="${tab.index}">`;"#;
    for (leaks, read) in
        [(true, "dataset.tabUrl"), (true, "getAttribute('data-tab-url')"), (false, "dataset.kind")]
    {
        check_popup(leaks, "", &format!("{list} onclick = (event) => save(event.target.{read});"));
    }
    check_popup(
        true,
        "<input type='hidden' id='url'>",
        "byId('url').value = tab.url; save(byId('url').value);",
    );
    check_popup(
        true,
        "<select id='tabs'></select>",
        "byId('tabs').add(new Option('a', tab.url)); save(byId('tabs').value);",
    );
}

#[test]
fn a_page_that_a_content_script_can_embed_takes_private_text() {
    for (resources, mark) in [("note.html", "// leak"), ("icon.png", "")] {
        check(&format!(
            r#"//- manifest.json
            {{ "manifest_version": 2, "web_accessible_resources": ["{resources}"] }}
            //- note.html
            <textarea id="note"></textarea><script src="note.js"></script>
            //- note.js
            browser.storage.local.set({{ note: document.getElementById("note").value }}); {mark}"#
        ));
    }
}

#[test]
fn a_flag_that_a_test_of_the_tab_sets_is_no_setting() {
    let analysis = check(
        "//- popup.html\n<script src='popup.js'></script>\n//- popup.js
         browser.tabs.query({}).then(([tab]) => { if (tab.url.includes('news')) browser.storage.local.set({ isLate: true }); });
         onclick = () => browser.storage.local.set({ isDark: true });",
    );
    assert_eq!(analysis.settings, ["isDark"]);
}

#[test]
fn a_link_gives_its_address_back_in_any_form() {
    let link = "byId('link').href = tab.url;";
    check_popup(true, "", &format!("{link} save(byId('link').hostname);"));
    check_popup(true, "", &format!("{link} save(document.body.innerHTML);"));
    check_popup(false, "", &format!("{link} save(byId('theme').textContent);"));
}

#[test]
fn what_is_pasted_into_a_popup_with_no_field_is_private() {
    check_popup(
        true,
        "",
        "document.onpaste = (event) => save(event.clipboardData.getData('text'));",
    );
}

#[test]
fn what_jquery_puts_into_a_node_comes_out_again() {
    let with_jquery = |leaks, markup: &str, code: &str| {
        let code = format!("{code} }});\n//- jquery.js\n({{");
        check_popup(leaks, &format!("{markup}<script src='jquery.js'></script>"), &code);
    };
    for code in [
        "$('#a').text(tab.url); save($('#a').text());",
        "$('#a').html(tab.url); save(byId('a').innerText);",
        "$('#a').val(tab.url); save($('#a').val());",
        "$('#a').attr('data-page', tab.url); save($('#a').data('page'));",
        "$('#a').attr({ href: tab.url }); save($('#a').attr('href'));",
        "$('<a>', { href: tab.url }).appendTo('#list'); save($('#list').html());",
    ] {
        with_jquery(true, "", code);
    }
    with_jquery(true, "<textarea></textarea>", "save($('form').serializeArray());");
    with_jquery(false, "", "$('#a').data('page', tab.url); save($('#a').data('theme'));");
}

#[track_caller]
fn check_content_script(leaks: bool, code: &str) {
    let mark = if leaks { "// leak" } else { "" };
    check(&format!(
        "//- content.js
         const save = (value) => browser.storage.local.set({{ value }}); {mark}
         const own = document.createElement('div');
         {code}"
    ));
}

#[test]
fn a_content_scripts_own_node_leads_to_the_page_and_holds_its_nodes() {
    for code in [
        "own.onclick = (event) => save(event.target.closest('article').innerText);",
        "save(own.previousElementSibling.href);",
        "own.appendChild(document.body.cloneNode(true)); save(own.innerHTML);",
        "own.append(getSelection().getRangeAt(0).cloneContents()); save(own.innerHTML);",
        "getSelection().getRangeAt(0).surroundContents(own); save(own.textContent);",
        "own.src = location.href; save(own.currentSrc);",
        "own.style.backgroundImage = `url(${location.href})`; save(own.style.backgroundImage);",
        "const list = document.createElement('select'); list.add(new Option(document.title)); save(list.value);",
        "save(own.baseURI);",
        "own.contentEditable = true; own.oninput = () => save(own.innerText);",
    ] {
        check_content_script(true, code);
    }
    check_content_script(false, "own.append(document.createElement('b')); save(own.textContent);");
    check_content_script(
        false,
        "own.textContent = own.value = document.title; save(document.createElement('select').value);",
    );
    check_content_script(false, "save(own.parentElement.offsetWidth);");
}
