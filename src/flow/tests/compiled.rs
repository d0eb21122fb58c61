//! The shapes that compilers give async functions. The integration tests run the real bundlers.

use super::check;

/// `body` has `GUARD` where a test may go, and its last line is the write.
#[track_caller]
fn check_with_and_without(guard: &str, body: &str) {
    check(&body.replace("GUARD", guard).replace("// leak", ""));
    check(&body.replace("GUARD", "false"));
}

#[test]
fn a_babel_state_machine() {
    check_with_and_without(
        "tab.incognito",
        "var listener = helper(runtime().mark(function callee(it) {
           var tab;
           return runtime().wrap(function (c) {
             while (1) switch (c.prev = c.next) {
               case 0: c.next = 2; return browser.tabs.get(it.tabId);
               case 2: tab = c.sent; if (!GUARD) { c.next = 5; break; } return c.abrupt('return');
               case 5: return c.next = 7, browser.storage.local.set({ url: it.url }); // leak
               case 7: case 'end': return c.stop();
             }
           }, callee);
         }));
         browser.webNavigation.onCompleted.addListener(listener);",
    );
}

#[test]
fn a_typescript_state_machine() {
    check_with_and_without(
        "a.sent().incognito",
        "browser.webNavigation.onCompleted.addListener(function (it) {
           return wait(void 0, void 0, void 0, function () {
             return run(this, function (a) {
               switch (a.label) {
                 case 0: return [4, browser.tabs.get(it.tabId)];
                 case 1: return GUARD ? [3, 3] : [4, browser.storage.local.set({ url: it.url })]; // leak
                 case 2: a.sent(), a.label = 3;
                 case 3: return [2];
               }
             });
           });
         });",
    );
}

#[test]
fn a_generator_that_stands_for_an_async_function() {
    check_with_and_without(
        "(yield isPrivate(it.tabId))",
        "const isPrivate = (id) => run(this, null, function* () { return (yield browser.tabs.get(id)).incognito; });
         browser.webNavigation.onCompleted.addListener((it) => run(this, null, function* () {
           if (!GUARD) yield browser.storage.local.set({ url: it.url }); // leak
         }));",
    );
}
