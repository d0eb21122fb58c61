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

/** What `settings.js` holds. */
interface Settings {
  browser: "firefox" | "chromium";
  keptKeys: string[];
  userSwitch: boolean;
  /** What the repair added to the manifest. */
  added: string[];
  /** The path of the options page, unless it doubles as a popup or sidebar. */
  optionsPage: string | null;
  /** The path of the page that shows the user's switch. */
  switchPage: string | null;
  /** Whether pages and content scripts use the overlay. */
  servesStorage: boolean;
  /** The storage areas in which the runtime has keys of its own. */
  reservedAreas: string[];
  /** Whether the browser may suspend the background. */
  suspends: boolean;
  /** The files that a content script needs before it. */
  contentFiles: string[];
}

/** Private changes by storage area and key. `null` marks a removed key. */
type Layers = Map<string, Map<string, { value: any } | null>>;

interface StorageRequest {
  area: string;
  method: string;
  argument?: any;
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
}

interface Mailbox {
  post(slot: Slot, args: any[]): any;
  open(view: View, side: Side): void;
  flush(): void;
  close(): void;
}

type View = Window & typeof globalThis;

interface Session {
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
  /** Clean-ups that run after every session. */
  sweeps: Listener[];
}

interface Runtime {
  // api.js
  settings: Settings;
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
  wrapEvent(event: ApiEvent, wrap: (listener: Listener) => Listener): ApiEvent;
  createEvent(onListen?: () => void): ApiEvent & { hasListeners(): boolean; emit(...args: any[]): void };
  rewriteEvent(pattern: RegExp, rewrite: (args: any[]) => any[] | null): void;

  // storage.js, overlay.js, reserved-keys.js
  hidesReservedKeys?: boolean;
  askOverlay?(request: StorageRequest): Promise<any>;
  /** The overlay, in the contexts that reach it without a message. */
  overlay?: Promise<Overlay>;
  createOverlay(layers: Layers, persist?: (area: string, keys: string[]) => Promise<void>): Overlay;

  // firefox/
  role: "host" | "private-instance" | "page";
  /** The runtime of the top background page, in that page and its frames. */
  background?: Runtime;
  sides: {
    PRIVATE_MARK: string;
    of(thing: { incognito?: boolean; id?: number; windowId?: number }): Side;
    ofWindow(id: number, ifGone: Audience): Audience | Promise<Audience>;
    ofFocus(): Audience | Promise<Audience>;
    isPrivateInstance(url?: string): boolean;
    windows: Map<number, Side>;
  };
  divide(pattern: RegExp, witness: Witness, options?: { inOrder: boolean }): void;
  route(path: string, args: any[], deliver: (audience: Audience) => any): any;
  ownWindow(): Promise<number | undefined>;
  slots: { eventFor(path: string, side: Side): ApiEvent; vacate(): void };
  createMailbox(): Mailbox;
  host: Host;
  menus: { show(visible: boolean): void; hasRival: boolean };
  registrations: Set<{ text: string }>;
}

declare var incognify: Runtime;
declare var incognifySettings: Settings;
declare var chrome: typeof browser;
