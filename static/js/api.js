// Requests to the API, as the person whose page this is.

export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status; // 0 when the server couldn't be reached.
  }

  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

const TIMEOUT_MS = 15000;

export async function request(method, url, body, options = {}) {
  const headers = {
    // Read each time, because signing in again changes it.
    "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "",
    "X-Skysite-User": document.body.dataset.user,
  };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, text;
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    response = await fetch(url, { method, headers, body, signal, redirect: "error", ...options });
    text = await response.text();
  } catch (error) {
    throw new ApiError(0, error.message);
  }
  // A proxy's or a captive portal's page is no answer from Skysite, whatever its status.
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  if (!isJson && response.status !== 204) {
    throw new ApiError(response.ok ? 0 : response.status, `${response.status} ${response.statusText}`);
  }
  const data = text ? JSON.parse(text) : null;
  if (!response.ok) throw new ApiError(response.status, data.detail);
  return data;
}

export const get = (url) => request("GET", url);
export const post = (url, body, options) => request("POST", url, body, options);

// crypto.randomUUID is missing on plain HTTP, which is how a station's own network serves us.
export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
