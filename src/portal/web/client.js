// The portal's API.

/**
 * @typedef {{ message: string, help: string | null }} Failure
 *
 * @typedef {object} Service
 * @property {boolean} runs_browser
 * @property {number} max_bytes
 * @property {number} keep_seconds
 * @property {boolean} has_operator
 * @property {boolean} is_operator
 *
 * @typedef {object} Finding
 * @property {string} status
 * @property {string} file
 * @property {number} line
 * @property {string} store
 * @property {string} [trigger] This and the rest are missing in a result that has no flows.
 * @property {string} [source]
 * @property {string | null} [key]
 * @property {string[]} [data]
 *
 * @typedef {"clean" | "repaired" | "breach" | "not-analysed" | "error"} Verdict
 *
 * @typedef {object} Result
 * @property {Verdict} verdict
 * @property {string | null} name
 * @property {string | null} version
 * @property {Finding[]} findings
 * @property {{ outcome: string } | null} repair
 * @property {Record<"json" | "html" | "diff" | "repaired" | "scenario", string | null>} files
 * @property {Failure | null} error
 * @property {Failure | null} browser_error
 *
 * @typedef {object} Outline
 * @property {Verdict} verdict
 * @property {string | null} name
 * @property {string | null} version
 * @property {number} findings
 * @property {number} confirmed
 * @property {string | null} trigger
 * @property {string | null} outcome
 *
 * @typedef {object} Progress
 * @property {string} id
 * @property {string} name
 * @property {number} size
 * @property {"queued" | "running" | "done"} state
 * @property {number | null} ahead
 * @property {string | null} step
 * @property {number} created
 * @property {number | null} expires
 *
 * @typedef {{ job: string, version: string | null, added: Finding[], removed: Finding[] }} Comparison
 * @typedef {Progress & { result: Result | null, comparison: Comparison | null }} Job
 * @typedef {Progress & { result: Outline | null }} Listed
 */

export class Refusal extends Error {
  /**
   * @param {number} status 0 if the portal did not answer.
   * @param {Failure} failure
   */
  constructor(status, failure) {
    super(describe(failure));
    this.status = status;
  }
}

/** @param {Failure} failure */
export function describe({ message, help }) {
  return help ? `${message}. ${help[0].toUpperCase()}${help.slice(1)}.` : `${message}.`;
}

/**
 * Not `fetch`, which cannot tell how far an upload has come.
 * @param {string} method
 * @param {string} path
 * @param {{ body?: Blob, token?: string, onProgress?: (share: number) => void }} options
 * @returns {Promise<any>}
 */
export function call(method, path, { body, token, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `/api/v1/${path}`);
    request.responseType = "json";
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    request.onloadend = () => {
      const { status, response } = request;
      if (status >= 200 && status < 300) return resolve(response);
      const silence = { message: "the portal does not answer", help: "try again in a moment" };
      reject(new Refusal(status, response?.error ?? silence));
    };
    request.send(body);
  });
}

/**
 * A job as a list has it.
 * @param {Job} job
 * @returns {Listed}
 */
export function listed({ result, ...progress }) {
  if (!result) return { ...progress, result };
  const { verdict, name, version, findings, repair } = result;
  const confirmed = findings.filter((it) => it.status === "confirmed").length;
  const [trigger, outcome] = [findings[0]?.trigger ?? null, repair?.outcome ?? null];
  return { ...progress, result: { verdict, name, version, findings: findings.length, confirmed, trigger, outcome } };
}
