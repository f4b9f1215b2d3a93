// Keeps a page current. The server draws everything: on each change this asks for the page again,
// and swaps the regions marked data-live that differ.

const csrf = document.querySelector("input[name=csrf]").value;
const connection = document.getElementById("connection");
// Each region as the server last drew it, since the reader's clicks change the page itself.
const drawn = new Map([...document.querySelectorAll("[data-live]")].map((region) => [region.id, region.innerHTML]));
// The first plan offered here. The server offers no other until the reader has loaded the page anew.
let seenPlan = "";
let source, log, refreshing = false, stale = false;

function show(state) {
  connection.className = state;
  connection.textContent = state;
}

function listen() {
  source?.close();
  // A hidden tab costs the daemon nothing, and leaves the browser's few connections to the others.
  if (document.hidden) return;
  const mine = (source = new EventSource(document.body.dataset.changes));
  mine.onopen = () => show("live");
  mine.onmessage = refresh;
  mine.onerror = async () => {
    mine.close();
    show("offline");
    await new Promise((done) => setTimeout(done, 2000));
    await refresh(); // If the session has ended, this leads to the sign-in.
    if (source === mine) listen();
  };
}

async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale && !document.hidden) {
    stale = false;
    try {
      await redraw();
    } catch {
      show("offline");
    }
  }
  refreshing = false;
}

async function redraw() {
  seenPlan ||= document.querySelector("input[name=plan]")?.value ?? "";
  const answer = await fetch(location.href, { headers: { "Driftless-Refresh": "1", "Driftless-Seen-Plan": seenPlan } });
  if ([401, 403, 404].includes(answer.status)) {
    // Not reload(), which would send a form again.
    return location.replace(location.pathname + location.search);
  }
  if (!answer.ok) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  document.title = page.title;
  // A refresh is shared between sessions, and so lacks the secret of this one.
  for (const field of page.querySelectorAll("input[name=csrf]")) field.setAttribute("value", csrf);
  for (const fresh of page.querySelectorAll("[data-live]")) {
    if (drawn.get(fresh.id) === fresh.innerHTML) continue;
    drawn.set(fresh.id, fresh.innerHTML);
    swap(document.getElementById(fresh.id), fresh);
  }
  if (source?.readyState === EventSource.OPEN) show("live");
  followLog();
}

// swap keeps what the reader has unfolded, scrolled to and focused.
function swap(region, fresh) {
  const keyed = (root) => [...root.querySelectorAll("[data-key]")];
  const kept = new Map(keyed(region).map((el) => [el.dataset.key, { open: el.open, scrollLeft: el.scrollLeft }]));
  const nameOf = (el) => el.getAttribute("href") ?? el.textContent;
  const focused = region.contains(document.activeElement) && nameOf(document.activeElement);
  region.replaceChildren(...fresh.childNodes);
  for (const el of keyed(region)) Object.assign(el, kept.get(el.dataset.key));
  if (focused) {
    [...region.querySelectorAll("a, button, summary")].find((el) => nameOf(el) === focused)?.focus({ preventScroll: true });
  }
}

async function followLog() {
  const pane = document.getElementById("log");
  if (!pane || log?.pane === pane) return;
  log?.stop.abort();
  const mine = (log = { pane, stop: new AbortController() });
  try {
    const answer = await fetch(pane.dataset.source, { signal: mine.stop.signal });
    pane.textContent = answer.ok ? "" : (await answer.json()).message;
    if (answer.ok) await answer.body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: (text) => append(pane, text) }));
  } catch {
    if (log === mine) log = undefined; // The next refresh starts it again.
  }
}

function append(pane, text) {
  const mostKept = 500_000;
  const atEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 8;
  const content = pane.firstChild ?? pane.appendChild(new Text());
  content.appendData(text);
  if (content.length > mostKept) content.replaceData(0, content.length - mostKept, "(The start is left out here; \"As text\" has it.)\n");
  if (atEnd) pane.scrollTop = pane.scrollHeight;
}

document.addEventListener("visibilitychange", listen);
document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
  }
});
listen();
followLog();
