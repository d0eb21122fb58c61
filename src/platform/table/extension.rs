//! The rows of the extension APIs, by namespace. A member that only one browser has needs no mark.

use super::InPrivate::{Allowed, ByRuntime, Refused, Skipped};
use super::Origin::{External, Own, UserScript};
use super::Scope::{All, CookieStore};
use super::{Gives, Kind, Only, Policy, Query, Row, Scope};
use crate::platform::Browser::{Chromium, Firefox};
use crate::platform::Content::{
    self, Harmless, Many, Maybe, One, OneOrMany, Private, TabId, WindowId,
};
use crate::platform::Exemption::{Equal, False, PrivateStore, SameTarget, True};
use crate::platform::Shape::*;
use crate::platform::{Data, Sink, Store, StoreRow};

const ALLOWED: Policy = Policy::ALLOWED;
const BROWSER: Policy = Policy::BROWSER;
const ON_REQUEST: Policy = Policy::ON_REQUEST;
const RUNTIME: Policy = Policy::RUNTIME;
const SKIPPED: Policy = Policy::SKIPPED;
const SPLIT: Policy = Policy::SPLIT;
/// For members that only Chromium has, or that need the runtime only there.
const CHROMIUM_RUNTIME: Policy = Policy(Allowed, ByRuntime);
const FIREFOX_RUNTIME: Policy = Policy(ByRuntime, Allowed);
/// For members that fail in Chromium's private instance, or crash it.
const NOT_IN_SPLIT: Policy = Policy(Allowed, Refused);
/// The same, where an empty list will do for an answer.
const EMPTY_IN_SPLIT: Policy = Policy(Allowed, Skipped);

const ADDRESS: Content = Private(Data::Address);
const PAGE_CONTENT: Content = Private(Data::PageContent);
const TYPED_TEXT: Content = Private(Data::TypedText);

const BUTTONS: &str = "action browserAction";
const MENUS: &str = "menus contextMenus";
const AREAS: &str = "storage.local storage.sync storage.session";
const DNR: &str = "declarativeNetRequest";
const FIREFOX_SETTINGS: &str =
    "browserSettings.* browserSettings.colorManagement.* captivePortal.canonicalURL";
const SETTING: Sink = kept(Store::Settings).unless(Equal("scope", "incognito_session_only"));

/// Browsers refuse these once the listener of the user's input has waited for something.
pub(crate) static NEED_INPUT: &[&str] = &[
    "*.openPopup",
    "downloads.open",
    "permissions.request",
    "sidePanel.open",
    "sidebarAction.close",
    "sidebarAction.open",
    "sidebarAction.toggle",
];

#[rustfmt::skip]
pub(crate) static ROWS: &[Row] = &[
    reads("", "csi loadTimes"),
    reads("app", "getDetails getIsInstalled"),

    reads("accessibilityFeatures.*", "get"),
    acts("accessibilityFeatures.*", "set clear", SKIPPED),
    events("accessibilityFeatures.*", "onChange"),

    decorates(BUTTONS, "setTitle setIcon setBadgeText setBadgeTextColor setBadgeBackgroundColor"),
    acts(BUTTONS, "setPopup enable disable", RUNTIME),
    reads(BUTTONS, "getTitle getPopup getBadgeText getBadgeTextColor getBadgeBackgroundColor").parted(RUNTIME),
    reads(BUTTONS, "getUserSettings isEnabled"),
    acts(BUTTONS, "openPopup", ALLOWED),
    events("action browserAction pageAction", "onClicked").passes(&[One(Tab), Harmless]),
    events(BUTTONS, "onUserSettingsChanged"),

    events("activityLog", "onExtensionActivity").passes(&[ADDRESS]).parted(ALLOWED),

    acts("alarms", "create", RUNTIME)
        .keeps(kept(Store::Alarms).unless(False("persistAcrossSessions"))).only(Only::In(Chromium)),
    acts("alarms", "clear clearAll", SPLIT),
    reads("alarms", "get getAll").parted(SPLIT),
    events("alarms", "onAlarm").parted(SPLIT),

    acts("bookmarks", "create update", ON_REQUEST).keeps(kept(Store::Bookmarks)),
    acts("bookmarks", "move remove removeTree", ON_REQUEST),
    reads("bookmarks", "get getChildren getRecent getSubTree getTree search"),
    events("bookmarks", "onCreated onRemoved onChanged onMoved onChildrenReordered onImportBegan onImportEnded"),

    reads(FIREFOX_SETTINGS, "get"),
    acts(FIREFOX_SETTINGS, "set", SKIPPED).keeps(SETTING),
    acts(FIREFOX_SETTINGS, "clear", SKIPPED),
    events(FIREFOX_SETTINGS, "onChange"),

    acts("browsingData", "remove removeAppcache removeCache removeCacheStorage removeCookies removeDownloads
        removeFileSystems removeFormData removeHistory removeIndexedDB removeLocalStorage removePasswords
        removePluginData removeServiceWorkers removeWebSQL", SKIPPED),
    reads("browsingData", "settings"),

    reads("captivePortal", "getState getLastChecked"),
    events("captivePortal", "onStateChanged onConnectivityAvailable"),

    acts("clipboard", "setImageData", ALLOWED).keeps(kept(Store::Outside)),
    events("clipboard", "onClipboardDataChanged"),

    acts("commands", "update", SKIPPED).keeps(kept(Store::Settings)),
    acts("commands", "reset", SKIPPED),
    acts("commands", "openShortcutSettings", ALLOWED),
    reads("commands", "getAll"),
    events("commands", "onCommand").passes(&[Harmless, Maybe(Tab)]),
    events("commands", "onChanged"),

    acts("contentScripts", "register", FIREFOX_RUNTIME),

    acts("contentSettings.*", "set", CHROMIUM_RUNTIME).keeps(SETTING).only(Only::In(Chromium)),
    acts("contentSettings.*", "clear", CHROMIUM_RUNTIME),
    reads("contentSettings.*", "get").parted(CHROMIUM_RUNTIME),
    reads("contentSettings.*", "getResourceIdentifiers"),

    acts("contextualIdentities", "create", Policy(Refused, Refused)).keeps(kept(Store::Settings)),
    acts("contextualIdentities", "update", SKIPPED).keeps(kept(Store::Settings)),
    acts("contextualIdentities", "move remove", SKIPPED),
    reads("contextualIdentities", "get query getSupportedColors getSupportedIcons"),
    events("contextualIdentities", "onCreated onRemoved onUpdated"),

    acts("cookies", "set", SPLIT).keeps(kept(Store::Cookies).unless(PrivateStore("storeId"))),
    acts("cookies", "remove", SPLIT),
    reads("cookies", "get").answers(One(Cookie), CookieStore),
    reads("cookies", "getAll").answers(Many(Cookie), CookieStore),
    reads("cookies", "getAllCookieStores").parted(SPLIT),
    reads("cookies", "getPartitionKey").answers(ADDRESS, Scope::One).parted(BROWSER),
    events("cookies", "onChanged").passes(&[One(CookieChange)]),

    acts("debugger", "attach detach", BROWSER),
    acts("debugger", "sendCommand", BROWSER).answers(PAGE_CONTENT, Scope::One),
    reads("debugger", "getTargets").answers(Many(DebugTarget), All).parted(BROWSER),
    events("debugger", "onEvent").passes(&[One(TabIds), Harmless, PAGE_CONTENT]).parted(BROWSER),
    events("debugger", "onDetach").passes(&[One(TabIds), Harmless]).parted(BROWSER),

    reads("declarativeContent", "PageStateMatcher RequestContentScript SetIcon ShowAction ShowPageAction")
        .giving(Gives::Echo),
    events("declarativeContent", "onPageChanged"),
    acts("declarativeContent.onPageChanged", "addRules", CHROMIUM_RUNTIME)
        .keeps(kept(Store::DynamicRules)).only(Only::In(Chromium)),
    acts("declarativeContent.onPageChanged", "removeRules", CHROMIUM_RUNTIME),
    reads("declarativeContent.onPageChanged", "getRules"),

    acts(DNR, "updateDynamicRules", RUNTIME).keeps(kept(Store::DynamicRules).only(&["addRules"])),
    acts(DNR, "updateSessionRules", RUNTIME).keeps(kept(Store::Memory).only(&["addRules"])),
    acts(DNR, "updateEnabledRulesets updateStaticRules", RUNTIME),
    acts(DNR, "setExtensionActionOptions", SKIPPED),
    reads(DNR, "getDynamicRules getSessionRules getEnabledRulesets getDisabledRuleIds").parted(RUNTIME),
    reads(DNR, "getAvailableStaticRuleCount isRegexSupported testMatchOutcome"),
    reads(DNR, "getMatchedRules").answers(PAGE_CONTENT, All).parted(ALLOWED),
    events(DNR, "onRuleMatchedDebug").passes(&[One(RuleMatch)]).parted(BROWSER),

    acts("desktopCapture", "chooseDesktopMedia cancelChooseDesktopMedia", ALLOWED),

    // These pages belong to the window of the tab that they inspect.
    properties("devtools.inspectedWindow", "tabId"),
    acts("devtools.inspectedWindow", "eval", BROWSER).answers(PAGE_CONTENT, Scope::One),
    acts("devtools.inspectedWindow", "reload", BROWSER),
    reads("devtools.inspectedWindow", "getResources").answers(ADDRESS, Scope::One).parted(BROWSER),
    events("devtools.inspectedWindow", "onResourceAdded onResourceContentCommitted").passes(&[ADDRESS]).parted(BROWSER),
    reads("devtools.network", "getHAR").answers(ADDRESS, Scope::One).parted(BROWSER),
    events("devtools.network", "onNavigated onRequestFinished").passes(&[ADDRESS]).parted(BROWSER),
    properties("devtools.panels", "themeName"),
    acts("devtools.panels", "create openResource setOpenResourceHandler setThemeChangeHandler", BROWSER),
    events("devtools.panels", "onThemeChanged"),
    acts("devtools.panels.elements devtools.panels.sources", "createSidebarPane", BROWSER),
    events("devtools.panels.elements devtools.panels.sources", "onSelectionChanged"),

    acts("dns", "resolve", ALLOWED).keeps(kept(Store::Outside)).giving(Gives::Computed),

    reads("dom", "openOrClosedShadowRoot").giving(Gives::Echo),

    acts("downloads", "download", SPLIT)
        .keeps(kept(Store::Downloads).only(&["url", "filename"]).unless(True("incognito"))),
    acts("downloads", "erase cancel pause resume removeFile acceptDanger", RUNTIME),
    acts("downloads", "open show showDefaultFolder drag setShelfEnabled setUiOptions", ALLOWED),
    reads("downloads", "search").answers(Many(Download), All).parted(RUNTIME),
    reads("downloads", "getFileIcon"),
    events("downloads", "onCreated").passes(&[One(Download), Harmless]),
    questions("downloads", "onDeterminingFilename").passes(&[One(Download), Harmless]).parted(BROWSER),
    events("downloads", "onChanged").passes(&[One(DownloadChange)]),
    events("downloads", "onErased").parted(SPLIT),

    properties("extension", "inIncognitoContext lastError"),
    reads("extension", "getURL isAllowedIncognitoAccess isAllowedFileSchemeAccess"),
    reads("extension", "getBackgroundPage getViews").parted(SPLIT),
    acts("extension", "setUpdateUrlData", SKIPPED).keeps(kept(Store::Settings)),
    // Older names of members of `runtime`, which no current browser has.
    acts("extension", "connect sendMessage sendRequest", BROWSER),
    questions("extension", "onMessage onRequest").giving(Gives::Message(Own)).parted(BROWSER),
    questions("extension", "onMessageExternal onRequestExternal").giving(Gives::Message(External)).parted(BROWSER),
    events("extension", "onConnect").giving(Gives::Port(Own)).parted(BROWSER),

    acts("find", "find", ALLOWED).answers(PAGE_CONTENT, Scope::One),
    acts("find", "highlightResults removeHighlighting", ALLOWED),

    reads("fontSettings", "getDefaultFixedFontSize getDefaultFontSize getFont getFontList getMinimumFontSize"),
    acts("fontSettings", "setDefaultFixedFontSize setDefaultFontSize setFont setMinimumFontSize
        clearDefaultFixedFontSize clearDefaultFontSize clearFont clearMinimumFontSize", SKIPPED),
    events("fontSettings", "onDefaultFixedFontSizeChanged onDefaultFontSizeChanged onFontChanged
        onMinimumFontSizeChanged"),

    acts("gcm", "send", NOT_IN_SPLIT).keeps(kept(Store::Outside)),
    acts("gcm", "register", NOT_IN_SPLIT),
    acts("gcm", "unregister", SKIPPED),
    events("gcm", "onMessage onMessagesDeleted onSendError"),

    acts("geckoProfiler", "start stop pause resume dumpProfileToFile", SKIPPED),
    reads("geckoProfiler", "getProfile getProfileAsArrayBuffer getProfileAsGzippedArrayBuffer getSymbols"),
    events("geckoProfiler", "onRunning"),

    acts("history", "addUrl", SKIPPED).keeps(kept(Store::History)),
    acts("history", "deleteAll deleteRange deleteUrl", SKIPPED),
    reads("history", "getVisits search"),
    events("history", "onVisited onTitleChanged").parted(SPLIT),
    events("history", "onVisitRemoved"),

    reads("i18n", "getAcceptLanguages getMessage getPreferredSystemLanguages getUILanguage"),
    reads("i18n", "detectLanguage").giving(Gives::Computed),

    acts("identity", "launchWebAuthFlow", NOT_IN_SPLIT).keeps(kept(Store::Outside)),
    acts("identity", "getAuthToken removeCachedAuthToken clearAllCachedAuthTokens", NOT_IN_SPLIT),
    reads("identity", "getAccounts getProfileUserInfo").parted(NOT_IN_SPLIT),
    reads("identity", "getRedirectURL"),
    events("identity", "onSignInChanged"),

    reads("idle", "queryState"),
    acts("idle", "setDetectionInterval", ALLOWED),
    events("idle", "onStateChanged"),

    reads("instanceID", "getCreationTime getID getToken").parted(NOT_IN_SPLIT),
    acts("instanceID", "deleteID deleteToken", SKIPPED),
    events("instanceID", "onTokenRefresh"),

    reads("management", "get getAll getSelf getPermissionWarningsById getPermissionWarningsByManifest"),
    acts("management", "install uninstall uninstallSelf setEnabled setLaunchType launchApp createAppShortcut",
        ON_REQUEST),
    acts("management", "generateAppForLink", ON_REQUEST).keeps(kept(Store::Bookmarks)),
    events("management", "onDisabled onEnabled onInstalled onUninstalled"),

    // Chromium saves the items of incognito windows with the others.
    acts(MENUS, "create update", Policy(ByRuntime, Allowed))
        .keeps(kept(Store::Menus).only(&["id", "title", "documentUrlPatterns", "targetUrlPatterns"]))
        .only(Only::WhereBackgroundSuspends),
    acts(MENUS, "remove removeAll", RUNTIME),
    acts(MENUS, "overrideContext refresh", ALLOWED),
    reads(MENUS, "getTargetElement").answers(PAGE_CONTENT, Scope::One).parted(BROWSER),
    events(MENUS, "onClicked onShown").passes(&[One(MenuClick), Maybe(Tab)]),
    events(MENUS, "onHidden"),

    reads("networkStatus", "getLinkInfo"),
    events("networkStatus", "onConnectionChanged"),

    reads("normandyAddonStudy", "getStudy getClientMetadata"),
    acts("normandyAddonStudy", "endStudy", SKIPPED),
    events("normandyAddonStudy", "onUnenroll"),

    acts("notifications", "create update", SPLIT).keeps(kept(Store::Outside)),
    acts("notifications", "clear", SPLIT),
    reads("notifications", "getAll").parted(SPLIT),
    reads("notifications", "getPermissionLevel"),
    events("notifications", "onButtonClicked onClicked onClosed onShown").parted(SPLIT),
    events("notifications", "onPermissionLevelChanged onShowSettings"),

    acts("offscreen", "createDocument closeDocument", BROWSER),
    reads("offscreen", "hasDocument").parted(BROWSER),

    acts("omnibox", "setDefaultSuggestion", SKIPPED).keeps(kept(Store::Settings)).only(Only::In(Chromium)),
    acts("omnibox", "sendSuggestions", ALLOWED),
    events("omnibox", "onInputChanged onInputEntered onDeleteSuggestion").passes(&[TYPED_TEXT, Harmless]),
    events("omnibox", "onActionExecuted onInputCancelled onInputStarted").parted(SPLIT),

    acts("pageAction", "show hide setTitle setIcon setPopup openPopup", ALLOWED),
    reads("pageAction", "getPopup getTitle isShown"),

    acts("pageCapture", "saveAsMHTML", BROWSER).answers(PAGE_CONTENT, Scope::One),

    acts("permissions", "request", ALLOWED).keeps(kept(Store::Permissions).only(&["origins"])),
    acts("permissions", "remove", ON_REQUEST),
    acts("permissions", "addHostAccessRequest removeHostAccessRequest", ALLOWED),
    reads("permissions", "contains getAll"),
    events("permissions", "onAdded onRemoved"),

    reads("pkcs11", "getModuleSlots isModuleInstalled"),
    acts("pkcs11", "installModule uninstallModule", SKIPPED),

    acts("power", "requestKeepAwake releaseKeepAwake reportActivity", ON_REQUEST),

    events("printerProvider", "onPrintRequested").passes(&[PAGE_CONTENT, Harmless]).parted(BROWSER),
    events("printerProvider", "onGetCapabilityRequested onGetPrintersRequested onGetUsbPrinterInfoRequested"),

    // Only Chromium has settings for private windows alone.
    acts("privacy.*.*", "set", Policy(Skipped, ByRuntime)).keeps(SETTING),
    acts("privacy.*.*", "clear", Policy(Skipped, ByRuntime)),
    reads("privacy.*.* proxy.settings", "get").parted(CHROMIUM_RUNTIME),
    events("privacy.*.* proxy.settings", "onChange"),

    reads("processes", "getProcessIdForTab"),
    reads("processes", "getProcessInfo").answers(Private(Data::Title), All).parted(BROWSER),
    acts("processes", "terminate", ON_REQUEST),
    events("processes", "onCreated onUnresponsive onUpdated onUpdatedWithMemory")
        .passes(&[Private(Data::Title)]).parted(BROWSER),
    events("processes", "onExited"),

    // Skipping these would send private traffic past the proxy that the user chose.
    acts("proxy.settings", "set", Policy(Refused, ByRuntime)).keeps(SETTING),
    acts("proxy.settings", "clear", Policy(Refused, ByRuntime)),
    questions("proxy", "onRequest").passes(&[One(Request), Harmless]),
    events("proxy", "onError onProxyError"),

    reads("publicSuffix", "getDomain getKnownSuffix").giving(Gives::Computed),
    reads("publicSuffix", "isKnownSuffix"),

    acts("readingList", "addEntry updateEntry", ON_REQUEST).keeps(kept(Store::Own(
        &StoreRow::new("reading list", "the reading list").files(&["/Sync Data/"]).code(2, 16).users_own(),
    ))),
    acts("readingList", "removeEntry", ON_REQUEST),
    reads("readingList", "query"),
    events("readingList", "onEntryAdded onEntryRemoved onEntryUpdated"),

    properties("runtime", "dynamicId id lastError"),
    reads("runtime", "getBrowserInfo getDocumentId getFrameId getManifest getPackageDirectoryEntry getPlatformInfo
        getURL getVersion"),
    reads("runtime", "getBackgroundPage getContexts").parted(SPLIT),
    acts("runtime", "connect sendMessage", SPLIT),
    acts("runtime", "connectNative", FIREFOX_RUNTIME),
    acts("runtime", "sendNativeMessage", ALLOWED).keeps(kept(Store::Outside)),
    acts("runtime", "openOptionsPage", CHROMIUM_RUNTIME),
    acts("runtime", "reload requestUpdateCheck", ALLOWED),
    acts("runtime", "restart restartAfterDelay", SKIPPED),
    acts("runtime", "setUninstallURL", SKIPPED).keeps(kept(Store::Settings)),
    questions("runtime", "onMessage").giving(Gives::Message(Own)).parted(SPLIT),
    questions("runtime", "onMessageExternal").giving(Gives::Message(External)).parted(SPLIT),
    questions("runtime", "onUserScriptMessage").giving(Gives::Message(UserScript)).parted(SPLIT),
    events("runtime", "onConnect").giving(Gives::Port(Own)).parted(SPLIT),
    events("runtime", "onConnectExternal").giving(Gives::Port(External)).parted(SPLIT),
    events("runtime", "onUserScriptConnect").giving(Gives::Port(UserScript)).parted(SPLIT),
    events("runtime", "onInstalled onStartup onUpdateAvailable").parted(SPLIT),
    events("runtime", "onBrowserUpdateAvailable onConnectNative onEnabled onPerformanceWarning onRestartRequired
        onSuspend onSuspendCanceled"),

    acts("scripting tabs", "executeScript", RUNTIME).giving(Gives::Injection),
    acts("scripting tabs", "insertCSS removeCSS", SPLIT),
    acts("scripting", "registerContentScripts updateContentScripts", RUNTIME)
        .keeps(kept(Store::RegisteredScripts).unless(False("persistAcrossSessions"))),
    acts("scripting", "unregisterContentScripts", RUNTIME),
    reads("scripting", "getRegisteredContentScripts").parted(RUNTIME),

    acts("search", "query search", SPLIT)
        .keeps(kept(Store::SessionFile).only(&["query", "text"]).unless(SameTarget)),
    reads("search", "get"),

    reads("sessions", "getRecentlyClosed").answers(Many(Session), All).only(Only::In(Firefox)),
    acts("sessions", "restore", SPLIT).answers(One(Session), All).only(Only::In(Firefox)),
    acts("sessions", "setTabValue setWindowValue", SPLIT).keeps(kept(Store::SessionFile).unless(SameTarget)),
    acts("sessions", "forgetClosedTab removeTabValue removeWindowValue", SPLIT),
    acts("sessions", "forgetClosedWindow", SKIPPED),
    reads("sessions", "getDevices").parted(EMPTY_IN_SPLIT),
    reads("sessions", "getTabValue getWindowValue"),
    events("sessions", "onChanged"),

    acts("sidebarAction", "setIcon setPanel setTitle", FIREFOX_RUNTIME),
    reads("sidebarAction", "getPanel getTitle").parted(FIREFOX_RUNTIME),
    acts("sidebarAction", "close open toggle", ALLOWED),
    reads("sidebarAction", "isOpen"),

    acts("sidePanel", "close open", ALLOWED),
    acts("sidePanel", "setOptions", CHROMIUM_RUNTIME),
    acts("sidePanel", "setPanelBehavior", SKIPPED),
    reads("sidePanel", "getLayout getOptions getPanelBehavior"),
    events("sidePanel", "onClosed onOpened"),

    acts("storage.local", "set", RUNTIME).keeps(kept(Store::StorageLocal)),
    acts("storage.sync", "set", RUNTIME).keeps(kept(Store::StorageSync)),
    acts("storage.session", "set", RUNTIME).keeps(kept(Store::Memory)),
    acts(AREAS, "clear remove", RUNTIME),
    acts(AREAS, "setAccessLevel", CHROMIUM_RUNTIME),
    reads(AREAS, "get getBytesInUse getKeys").parted(RUNTIME),
    events("storage storage.local storage.sync storage.session", "onChanged").parted(RUNTIME),
    reads("storage.managed", "get getBytesInUse getKeys"),
    // The browser lets no extension write here.
    acts("storage.managed", "clear remove set", ALLOWED),
    acts("storage.managed", "setAccessLevel", SKIPPED),
    events("storage.managed", "onChanged"),

    reads("system.cpu system.display system.memory system.storage", "getInfo"),
    reads("system.display", "getDisplayLayout"),
    acts("system.display", "clearTouchCalibration completeCustomTouchCalibration enableUnifiedDesktop
        overscanCalibrationAdjust overscanCalibrationComplete overscanCalibrationReset overscanCalibrationStart
        setDisplayLayout setDisplayProperties setMirrorMode showNativeTouchCalibration startCustomTouchCalibration",
        ON_REQUEST),
    events("system.display", "onDisplayChanged"),
    reads("system.network", "getNetworkInterfaces"),
    reads("system.storage", "getAvailableCapacity"),
    acts("system.storage", "ejectDevice", ON_REQUEST),
    events("system.storage", "onAttached onDetached"),

    acts("tabCapture", "capture", BROWSER).answers(Private(Data::Screenshot), Scope::One),
    // Chromium crashes when the incognito instance of a split extension records such a stream.
    acts("tabCapture", "getMediaStreamId", Policy(Allowed, Refused)),
    reads("tabCapture", "getCapturedTabs"),
    events("tabCapture", "onStatusChanged").passes(&[One(TabIds)]).parted(BROWSER),

    reads("tabGroups", "get").answers(One(TabGroup), Scope::One),
    reads("tabGroups", "query").answers(Many(TabGroup), All),
    acts("tabGroups", "move", SPLIT).answers(One(TabGroup), Scope::One),
    acts("tabGroups", "update", SPLIT)
        .answers(One(TabGroup), Scope::One).keeps(kept(Store::SessionFile).unless(SameTarget)),
    events("tabGroups", "onCreated onMoved onRemoved onUpdated").passes(&[One(TabGroup)]),

    reads("tabs", "get").answers(One(Tab), Scope::One),
    reads("tabs", "getCurrent getSelected").answers(One(Tab), Scope::One).parted(BROWSER),
    reads("tabs", "query").answers(Many(Tab), All),
    reads("tabs", "getAllInWindow").answers(Many(Tab), Scope::One).parted(BROWSER),
    reads("tabs", "captureTab captureVisibleTab").answers(Private(Data::Screenshot), Scope::One),
    reads("tabs", "detectLanguage").answers(PAGE_CONTENT, Scope::One),
    reads("tabs", "getZoom getZoomSettings"),
    navigates("tabs", "create").giving(Gives::Echo)
        .keeps(kept(Store::SessionFile).only(&["url"]).unless(SameTarget)),
    navigates("tabs", "update").answers(One(Tab), Scope::One)
        .keeps(kept(Store::SessionFile).only(&["url"]).unless(SameTarget)),
    navigates("tabs", "discard").answers(One(Tab), Scope::One),
    navigates("tabs", "reload remove"),
    acts("tabs", "duplicate", SPLIT).answers(One(Tab), Scope::One),
    acts("tabs", "move", SPLIT).answers(OneOrMany(Tab), Scope::One),
    acts("tabs", "highlight", SPLIT).answers(One(Window), Scope::One),
    acts("tabs", "sendMessage goBack goForward group ungroup hide show moveInSuccession setZoom
        setZoomSettings toggleReaderMode", SPLIT),
    acts("tabs", "createSplit unsplit sendRequest", BROWSER),
    acts("tabs", "connect print printPreview saveAsPDF warmup", ALLOWED),
    events("tabs", "onCreated").passes(&[One(Tab)]),
    events("tabs", "onUpdated").passes(&[TabId, One(TabChange), One(Tab)]),
    events("tabs", "onActivated onHighlighted onZoomChange").passes(&[One(TabIds)]),
    events("tabs", "onAttached onDetached onMoved onRemoved").passes(&[TabId, One(TabIds)]),
    events("tabs", "onReplaced").passes(&[TabId, TabId]),
    events("tabs", "onActiveChanged onSelectionChanged").passes(&[TabId, One(TabIds)]).parted(BROWSER),

    reads("telemetry", "canUpload"),
    acts("telemetry", "submitPing recordEvent keyedScalarAdd keyedScalarSet keyedScalarSetMaximum scalarAdd
        scalarSet scalarSetMaximum", SKIPPED).keeps(kept(Store::Outside)),
    acts("telemetry", "registerEvents registerScalars setEventRecordingEnabled", SKIPPED),

    acts("test", "assertBool assertDeepEq assertEq assertFalse assertLastError assertNoLastError assertRejects
        assertThrows assertTrue fail log notifyFail notifyPass runTests sendMessage succeed withHandlingUserInput",
        ALLOWED),
    events("test", "onMessage"),

    acts("theme", "reset update", FIREFOX_RUNTIME),
    reads("theme", "getCurrent"),
    events("theme", "onUpdated"),

    reads("topSites", "get").parted(EMPTY_IN_SPLIT),

    acts("trial.ml", "createEngine runEngine", ALLOWED).giving(Gives::Computed),
    acts("trial.ml", "deleteCachedModels", SKIPPED),
    events("trial.ml", "onProgress"),

    acts("tts", "pause resume speak stop", ALLOWED),
    reads("tts", "getVoices isSpeaking"),
    events("tts", "onEvent onVoicesChanged"),
    acts("ttsEngine", "sendTtsAudio sendTtsEvent", ALLOWED),
    acts("ttsEngine", "updateLanguage updateVoices", SKIPPED),
    events("ttsEngine", "onSpeak onSpeakWithAudioStream").passes(&[PAGE_CONTENT, Harmless, Harmless]).parted(BROWSER),
    events("ttsEngine", "onInstallLanguageRequest onLanguageStatusRequest onPause onResume onStop
        onUninstallLanguageRequest"),

    acts("userScripts", "register update", RUNTIME)
        .keeps(kept(Store::RegisteredScripts)).only(Only::WhereBackgroundSuspends),
    acts("userScripts", "unregister", RUNTIME),
    acts("userScripts", "execute", SPLIT).giving(Gives::Injection),
    reads("userScripts", "getScripts").parted(RUNTIME),
    acts("userScripts", "configureWorld", SKIPPED).keeps(kept(Store::RegisteredScripts)),
    acts("userScripts", "resetWorldConfiguration", SKIPPED),
    reads("userScripts", "getWorldConfigurations"),
    events("userScripts", "onBeforeScript"),

    acts("webAuthenticationProxy", "attach detach completeCreateRequest completeGetRequest completeIsUvpaaRequest",
        BROWSER),
    events("webAuthenticationProxy", "onCreateRequest onGetRequest").passes(&[ADDRESS]).parted(BROWSER),
    events("webAuthenticationProxy", "onIsUvpaaRequest onRemoteSessionStateChange onRequestCanceled"),

    reads("webNavigation", "getFrame").answers(One(Navigation), Scope::One),
    reads("webNavigation", "getAllFrames").answers(Many(Navigation), Scope::One),
    events("webNavigation", "onBeforeNavigate onCommitted onCompleted onCreatedNavigationTarget onDOMContentLoaded
        onErrorOccurred onHistoryStateUpdated onReferenceFragmentUpdated onTabReplaced").passes(&[One(Navigation)]),

    // A request's id is known only to the side that heard of it.
    acts("webRequest", "filterResponseData", BROWSER).answers(PAGE_CONTENT, Scope::One),
    reads("webRequest", "getSecurityInfo").answers(ADDRESS, Scope::One).parted(BROWSER),
    acts("webRequest", "handlerBehaviorChanged", ALLOWED),
    questions("webRequest", "onAuthRequired onBeforeRequest onBeforeSendHeaders onHeadersReceived")
        .passes(&[One(Request), Harmless]),
    events("webRequest", "onActionIgnored onBeforeRedirect onCompleted onErrorOccurred onResponseStarted
        onSendHeaders").passes(&[One(Request), Harmless]),

    reads("windows", "get getCurrent getLastFocused").answers(One(Window), Scope::One),
    reads("windows", "getAll").answers(Many(Window), All),
    navigates("windows", "create").keeps(kept(Store::SessionFile).only(&["url"]).unless(True("incognito"))),
    navigates("windows", "update").answers(One(Window), Scope::One),
    navigates("windows", "remove"),
    events("windows", "onCreated").passes(&[One(Window)]),
    events("windows", "onBoundsChanged").passes(&[One(Window)]).parted(BROWSER),
    events("windows", "onFocusChanged onRemoved").passes(&[WindowId]),
];

const fn row(owners: &'static str, names: &'static str, kind: Kind, in_private: Policy) -> Row {
    Row {
        owners,
        names,
        kind,
        gives: Gives::Nothing,
        keeps: None,
        only: Only::Everywhere,
        in_private,
    }
}

const fn properties(owners: &'static str, names: &'static str) -> Row {
    row(owners, names, Kind::Property, ALLOWED)
}

const fn reads(owners: &'static str, names: &'static str) -> Row {
    row(owners, names, Kind::Reads, ALLOWED)
}

const fn decorates(owners: &'static str, names: &'static str) -> Row {
    row(owners, names, Kind::Decorates, RUNTIME)
}

const fn navigates(owners: &'static str, names: &'static str) -> Row {
    row(owners, names, Kind::Navigates, SPLIT)
}

/// There is no default for what the private side may do with a call that has an effect.
const fn acts(owners: &'static str, names: &'static str, in_private: Policy) -> Row {
    row(owners, names, Kind::Acts, in_private)
}

const fn events(owners: &'static str, names: &'static str) -> Row {
    row(owners, names, Kind::Event, ALLOWED)
}

const fn questions(owners: &'static str, names: &'static str) -> Row {
    row(owners, names, Kind::Question, ALLOWED)
}

const fn kept(store: Store) -> Sink {
    Sink::all(store)
}

impl Row {
    /// Each side of a session repair must get only its own answers.
    const fn answers(self, result: Content, scope: Scope) -> Self {
        let row = self.giving(Gives::Answer(Query { result, scope }));
        if matches!(row.kind, Kind::Reads) { row.parted(SPLIT) } else { row }
    }

    /// Each side of a session repair must get only its own events.
    const fn passes(self, arguments: &'static [Content]) -> Self {
        self.giving(Gives::Arguments(arguments)).parted(SPLIT)
    }

    const fn giving(self, gives: Gives) -> Self {
        Self { gives, ..self }
    }

    const fn keeps(self, sink: Sink) -> Self {
        Self { keeps: Some(sink), ..self }
    }

    const fn only(self, only: Only) -> Self {
        Self { only, ..self }
    }

    const fn parted(self, in_private: Policy) -> Self {
        Self { in_private, ..self }
    }
}
