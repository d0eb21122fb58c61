//! Where private data enters a legacy add-on, and what is reached from there.

use crate::platform::Content::{self, Harmless, Incognito, Many, Maybe, One, Private};
use crate::platform::Data;
use crate::platform::Shape::{
    self, Channel, ChromePart, ChromeWindow, ContentNode, ContentWindow, LoadContext, PageEvent,
    Progress, SdkTab, TabEvent, Tabbrowser,
};
use crate::platform::table::web;

const ADDRESS: Content = Private(Data::Address);
const TITLE: Content = Private(Data::Title);
const PAGE_CONTENT: Content = Private(Data::PageContent);

/// A global of a browser window, or a property of its document.
pub(crate) fn global(name: &str) -> Option<Content> {
    Some(match name {
        "gBrowser" | "getBrowser" | "gContextMenu" | "TabContextMenu" | "gURLBar"
        | "commandDispatcher" => One(Tabbrowser),
        "content" | "_content" => One(ContentWindow),
        "popupNode" => One(ContentNode),
        "getBrowserSelection" => PAGE_CONTENT,
        _ => return None,
    })
}

/// A property of an object of the browser's, or what a method of it gives.
pub(crate) fn member(shape: Shape, name: &str) -> Content {
    match (shape, name) {
        (_, "usePrivateBrowsing" | "isChannelPrivate") => Incognito,
        (_, "QueryInterface" | "wrappedJSObject") => One(shape),
        (ChromeWindow, "document" | "docShell")
        | (ChromePart, "target" | "originalTarget" | "docShell")
        | (Tabbrowser, "ownerDocument") => One(ChromePart),
        (ChromeWindow, "window" | "top" | "opener")
        | (ChromePart, "defaultView" | "currentTarget" | "domWindow")
        | (Tabbrowser, "ownerGlobal") => One(ChromeWindow),
        (ChromeWindow | ChromePart, _) if let Some(content) = global(name) => content,
        (
            ChromeWindow | ChromePart | ContentWindow | Tabbrowser,
            "getInterface" | "docShell" | "loadContext",
        )
        | (Channel, "notificationCallbacks" | "loadGroup" | "loadInfo") => One(LoadContext),
        (Tabbrowser, "webProgress") => One(Progress),
        (Progress | LoadContext, "associatedWindow" | "DOMWindow" | "topWindow" | "domWindow") => {
            One(ContentWindow)
        }
        (Progress | LoadContext, "topFrameElement" | "chromeEventHandler") => One(Tabbrowser),
        (Progress | LoadContext, "currentURI") => ADDRESS,
        (LoadContext, "privateBrowsingId") => Incognito,
        (LoadContext, _) => One(shape),

        (PageEvent, "view") => One(ContentWindow),
        (PageEvent, _) if name.ends_with("arget") => One(ContentNode),
        (PageEvent, "key" | "charCode" | "data") => Private(Data::TypedText),
        (TabEvent, _) if name.ends_with("arget") => One(Tabbrowser),

        (Tabbrowser, "browsers" | "tabs" | "mTabs" | "visibleTabs" | "childNodes") => Many(shape),
        (Tabbrowser, "contentWindow" | "contentWindowAsCPOW" | "focusedWindow") => {
            One(ContentWindow)
        }
        (
            Tabbrowser,
            "contentDocument" | "contentDocumentAsCPOW" | "link" | "target" | "focusedElement",
        ) => One(ContentNode),
        (
            Tabbrowser,
            "currentURI" | "documentURI" | "linkURL" | "linkURI" | "getLinkURL" | "imageURL"
            | "mediaURL" | "image" | "getIcon" | "mIconURL",
        ) => ADDRESS,
        (Tabbrowser, "contentTitle" | "label") => TITLE,
        (Tabbrowser, "linkText" | "textSelected") => PAGE_CONTENT,
        (Tabbrowser, "value" | "userTypedValue") => Private(Data::TypedText),
        (Tabbrowser, _) if leads_to_a_tab(name) => One(shape),

        (
            ContentWindow,
            "top" | "parent" | "window" | "self" | "opener" | "frames" | "content" | "",
        ) => One(shape),
        (ContentWindow, "document" | "frameElement") => One(ContentNode),
        (ContentWindow, "getSelection") => PAGE_CONTENT,
        (ContentWindow | ContentNode, "location" | "documentURIObject" | "baseURIObject") => {
            ADDRESS
        }
        (ContentNode, "defaultView" | "ownerGlobal" | "contentWindow") => One(ContentWindow),
        (ContentNode, _) if let Some(data) = web::node_member(name) => Private(data),
        (
            ContentNode,
            "anchors" | "childNodes" | "children" | "elements" | "forms" | "images" | "links"
            | "querySelectorAll",
        ) => Many(shape),
        (ContentNode, _) if name.starts_with("getElementsBy") => Many(shape),
        (ContentNode, _) if leads_to_a_node(name) => One(shape),

        (
            Channel,
            "URI" | "originalURI" | "referrer" | "name" | "documentURI" | "remoteAddress",
        ) => ADDRESS,
        (Channel, "getRequestHeader" | "getResponseHeader" | "contentDispositionFilename") => {
            Private(Data::Headers)
        }
        (Channel, "uploadStream") => Private(Data::TypedText),
        // The SDK wraps a notification's subject in an event.
        (Channel, "subject") => One(shape),

        (SdkTab, "url" | "contentURL" | "favicon") => ADDRESS,
        (SdkTab, "title") => TITLE,
        (SdkTab, "getThumbnail") => Private(Data::Screenshot),
        (SdkTab, "tab" | "tabs" | "activeTab" | "window" | "attach" | "") => One(shape),
        _ => Harmless,
    }
}

fn leads_to_a_tab(name: &str) -> bool {
    let ends = ["Browser", "browser", "Tab", "Container", "AtIndex", "ForDocument", "selectedItem"];
    ends.iter().any(|it| name.ends_with(it)) && !name.starts_with("remove")
}

fn leads_to_a_node(name: &str) -> bool {
    const OTHERS: [&str; 7] =
        ["", "body", "evaluate", "form", "head", "iterateNext", "snapshotItem"];
    let parts = ["Element", "Document", "Node", "Child", "Sibling", "querySelector"];
    OTHERS.contains(&name)
        || (parts.iter().any(|it| name.contains(it)) && !name.starts_with("create"))
}

/// The subject of a notification of the browser's.
pub(crate) fn topic(name: &str) -> Option<Content> {
    Some(match name {
        _ if name.starts_with("http-on-") => One(Channel),
        "content-document-global-created" | "content-page-shown" | "dom-window-destroyed" => {
            One(ContentWindow)
        }
        "document-element-inserted"
        | "content-document-loaded"
        | "earlyformsubmit"
        | "formsubmit" => One(ContentNode),
        "domwindowopened" | "browser-delayed-startup-finished" | "toplevel-window-ready" => {
            One(ChromeWindow)
        }
        "private-cookie-changed" => Private(Data::Cookie),
        _ => return None,
    })
}

/// The events that reach a browser window from its tabs and their pages.
pub(crate) fn event(kind: &str) -> Option<Shape> {
    match kind {
        "DOMContentLoaded" | "DOMTitleChanged" | "DOMLinkAdded" | "DOMWindowCreated"
        | "pageshow" | "pagehide" | "submit" | "hashchange" => Some(PageEvent),
        _ if kind.starts_with("Tab") || kind.starts_with("SSTab") => Some(TabEvent),
        _ => None,
    }
}

/// The arguments of a method that the browser calls on a listener of the add-on.
/// A listener for all tabs is given the tab's browser in front of the others.
pub(crate) fn listener_method(name: &str, for_all_tabs: bool) -> Option<&'static [Content]> {
    let arguments: &[Content] = match name {
        "onLocationChange" => &[One(Tabbrowser), One(Progress), Maybe(Channel), ADDRESS, Harmless],
        "onStateChange" | "onProgressChange" | "onStatusChange" | "onSecurityChange" => {
            &[One(Tabbrowser), One(Progress), Maybe(Channel), Harmless, Harmless]
        }
        "shouldLoad" | "shouldProcess" => {
            return Some(&[Harmless, ADDRESS, ADDRESS, Maybe(ContentNode), Harmless]);
        }
        "asyncOnChannelRedirect" | "onChannelRedirect" => {
            return Some(&[One(Channel), One(Channel), Harmless]);
        }
        "onOpenWindow" => return Some(&[One(ChromePart)]),
        _ => return None,
    };
    Some(&arguments[usize::from(!for_all_tabs)..])
}
