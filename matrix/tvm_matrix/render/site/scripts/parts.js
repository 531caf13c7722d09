// Reads what parts.py packed: from the page itself, or on a large site from a file beside it.

const DATA = JSON.parse(byId("index").textContent);
const pageArrived = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
// The page's security policy lets a script element have only an address that comes through here.
const addressRule = { createScriptURL: (name) => DATA.files[name] };
const partAddresses = globalThis.trustedTypes?.createPolicy("parts", addressRule) ?? addressRule;
let filesOnTheirWay = 0;

class MissingFile extends Error {
  constructor(name) {
    super(
      `The file ${DATA.files[name]} is missing or damaged. This page needs that folder beside it. ` +
        "Reload the page, copy the whole folder, or write it again with `tvm-matrix report`.",
    );
  }
}

function countLoading(change) {
  filesOnTheirWay += change;
  fill(byId("loading"), filesOnTheirWay > 0 && "Loading…");
}

// A page that was opened from disk may not fetch a file, but it may run one.
async function runFile(name) {
  const script = el("script");
  await new Promise((resolve) => {
    script.onload = script.onerror = resolve;
    script.src = partAddresses.createScriptURL(name);
    document.head.append(script);
  });
  script.remove();
  if (!script.packed) throw new MissingFile(name);
  return script.packed;
}

function inflate(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

async function unpack(name) {
  if (!DATA.files) return pageArrived.then(() => inflate(byId(name).textContent));
  countLoading(1);
  try {
    return await inflate(await runFile(name));
  } finally {
    countLoading(-1);
  }
}
