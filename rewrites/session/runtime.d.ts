// The types that the files of the session runtime share. This file is not shipped.

/** The side that a context serves. */
type Side = "normal" | "private";
/** Who may hear of an event. */
type Audience = Side | "both" | "nobody";

type Listener = (...args: any[]) => any;
type Witness = (args: any[]) => Audience | Promise<Audience>;
/** Stands in for an API method. `call` is the method that it replaces. */
type Handler = (call: Listener, args: any[], path: string) => any;

interface ApiEvent {
  addListener(listener: Listener, ...filters: any[]): void;
  removeListener(listener: Listener): void;
  hasListener(listener: Listener): boolean;
}

/** What the runtime is told about the extension. Each use is replaced by its value when the parts are joined. */
interface Settings {
  browser: "firefox" | "chromium";
  keptKeys: string[];
  /** Whether any write of the private side may go through to the real storage. */
  keepsKeys: boolean;
  userSwitch: boolean;

  // What the repair has changed in the manifest.
  addsBackground: boolean;
  addsOptions: boolean;
  addsPermissions: boolean;
  addsSplit: boolean;
  addsStorage: boolean;
  wasSpanning: boolean;
  /** The author's `user_scripts.api_script`, where a copy stands in for it. */
  apiScript: string | null;

  /** The path of the options page, unless it doubles as a popup or sidebar. */
  optionsPage: string | null;
  /** Whether it may be opened with private data in its address. */
  optionsTakeData: boolean;
  /** Whether the private instance takes some variables over from the normal one. */
  carriesChoices: boolean;
  /** The path of the page that shows the user's switch. */
  switchPage: string | null;
  /** Whether any page but the background's has a script. */
  hasPages: boolean;
  /** Whether the private side has an overlay. */
  servesStorage: boolean;
  /** Whether a content script may have to wait for the background to listen. */
  makesContact: boolean;
  /** A pattern for the storage areas in which the runtime has keys of its own. */
  reservedAreas: string | null;
  reservedKeys: string[];
  /** Whether the browser may suspend the background. */
  suspends: boolean;
  /** Whether the private instance would otherwise share some web API's store with the normal one. */
  isolatesWebApis: boolean;
  /** Whether a listener may be added only after an event that the private instance does not get. */
  listensLate: boolean;
  /** Whether a background that is never suspended may block or reroute requests. */
  blocks: boolean;
  /** Whether the extension sets variables up in `onInstalled` or `onStartup`. */
  startsByEvent: boolean;

  // Patterns for the members that the platform table treats so, or null for none.
  skipped: string[] | null;
  refused: string[] | null;
  onRequest: string[] | null;
  /** Whether the background also makes such a call for an event that is no request. */
  changesUnasked: boolean;
  /** All functions that have a row. Null if the extension is known to call no other. */
  known: string[] | null;
}

declare const settings: Settings;

/**
 * Whether the extension can reach a member whose path matches. Each call is replaced by its value when the parts are
 * joined. So is a statement that adapts members dropped, if its pattern is a literal and matches none.
 */
declare function uses(pattern: RegExp): boolean;

type RequestRule = browser.declarativeNetRequest.Rule;
/** For an object, `base` is the normal one that it was made from. */
type Overlaid = { value: any; base?: object };
type OverlayEntry = [key: string, entry: Overlaid | null];

/** Private changes by storage area and key. `null` marks a removed key. */
type Layers = Map<string, Map<string, Overlaid | null>>;

interface StorageRequest {
  area: string;
  method: string;
  argument?: any;
  /** Whether the user has just clicked or typed in the page that sends it. */
  followsInput?: boolean;
}

interface Overlay {
  serve(request: StorageRequest, sender?: browser.runtime.MessageSender): Promise<any>;
  /** Listeners in the background itself, which no message reaches. */
  observers: Set<Listener>;
}

/** One listener registered with the browser, shared by the two instances of the background. */
interface Slot {
  path: string;
  key: string;
  normal?: Listener;
  private?: Listener;
  relay: Listener;
  /** The answer for a private request that has no listener: the proxy that the last normal request got. */
  fallback?: unknown;
}

interface Mailbox {
  post(slot: Slot, args: any[]): any;
  open(view: View, side: Side): void;
  flush(): void;
  close(): void;
}

type View = Window & typeof globalThis;

/** All that the private side has stored. It can be cloned, to outlive a suspension. */
interface SessionState {
  format: number;
  tabs: Set<number>;
  layers: Layers;
  /** The changes to each store of the web platform. */
  webStorage: Map<string, Map<string, any>>;
}

/** An event after which the normal instance added a listener. */
interface Cause {
  path: string;
  args: any[];
  time: number;
}

/** With how many listeners its event has. */
interface LateListener {
  path: string;
  count: number;
  /** How long after its cause it was added, in milliseconds. */
  delay: number;
  cause: Cause;
}

interface SharedRecord {
  read(): Promise<any>;
  update(edit: (value: any) => any): void;
}

interface Session {
  state: SessionState;
  mailbox: Mailbox;
  /** Aborted when the session ends. */
  signal: AbortSignal;
  tabs: Set<number>;
  overlay: Promise<Overlay>;
  /** The window of the private instance. */
  view?: View;
  /** Gives a frame of the private instance its own web storage and requests. */
  isolate?(view: View): void;
}

interface Host {
  session?: Session;
  /** Whether it is certain that no private window is open. */
  isIdle(): boolean;
  post(slot: Slot, args: any[]): any;
  /** The answer to a message whose session has ended. */
  refuse(): Promise<never>;
  restart(): void;
  /** Whether a session is saved in storage.session while the background is suspended. */
  readonly snapshots: boolean;
}

interface Runtime {
  // api.js
  /** The browser's own API. */
  native: typeof browser;
  side: Side;
  /** Whether the user has turned the protection off; certain once `ready` has resolved. */
  off: boolean;
  ready?: Promise<void>;
  nativeAt(path: string): any;
  adapt(pattern: RegExp, adapter: (member: any, path: string) => any, options?: { isAsync: boolean }): void;
  intercept(pattern: RegExp, handler: Handler): void;
  answer(pattern: RegExp, handler: Handler): void;
  wrapEvent(event: ApiEvent, wrap: (listener: Listener, filter: any) => Listener): ApiEvent;
  createEvent(onListen?: () => void): ApiEvent & { hasListeners(): boolean; emit(...args: any[]): void };
  rewriteEvent(pattern: RegExp, rewrite: (args: any[], path: string) => any[] | null): void;
  createQueue(): (job: () => any) => Promise<any>;
  /** Clean-ups that the normal background runs after every session in Firefox. */
  sweeps: Listener[];
  /** What the private instance of the background does when it starts. */
  starts: Listener[];
  /** Resolves when all of those have ended. */
  started?: Promise<unknown>;

  /** Written for each extension. */
  choices: [read: () => unknown, set: (value: unknown) => void][];

  // firefox/start-up.js, late-listeners.js, rule-lists.js
  finishReading(): Promise<void>;
  lateListeners(): LateListener[];
  catchUp(): Promise<void>;
  rules: {
    without(rules: RequestRule[], others: RequestRule[]): RequestRule[];
    fitted(rules: RequestRule[], room: number): Promise<RequestRule[]>;
  };

  // chromium/
  sharedRecord(name: string): SharedRecord;
  sessionRecord(name: string): SharedRecord;
  onceInSession(name: string, job: () => Promise<void>): void;

  // storage.js, overlay.js, reserved-keys.js
  askOverlay?(request: StorageRequest): Promise<any>;
  /** The overlay, in the contexts that reach it without a message. */
  overlay?: Promise<Overlay>;
  createOverlay(layers: Layers, persist?: (area: string, keys: string[]) => Promise<void>): Overlay;

  // firefox/
  role: "host" | "private-instance" | "page";
  /** The runtime of the top background page, in that page and its frames. */
  background?: Runtime;
  isPrivateInstance(url?: string): boolean;
  sides: {
    of(thing: { incognito?: boolean; id?: number; windowId?: number }): Side;
    ofWindow(id: number, ifGone: Audience): Audience | Promise<Audience>;
    ofFocus(): Audience | Promise<Audience>;
    windows: Map<number, Side>;
  };
  divide(pattern: RegExp, witness: Witness, options?: { inOrder: boolean }): void;
  route(path: string, args: any[], deliver: (audience: Audience) => any): any;
  ownWindow(): Promise<number | undefined>;
  slots: { eventFor(path: string, side: Side): ApiEvent; vacate(): void };
  createMailbox(): Mailbox;
  host: Host;
  /** The key is where in storage.session the state waits while the background is suspended. */
  runSession(session: Session, snapshotKey: string): Promise<Overlay>;
  privateBlobs: Set<string>;
  sideOfDownload(download: { id: number; incognito: boolean; url: string }): Side;
  menus: { show(visible: boolean): void; hasRival: boolean };
  registrations: Set<{ text: string }>;
}

declare var incognify: Runtime;
declare var chrome: typeof browser;
