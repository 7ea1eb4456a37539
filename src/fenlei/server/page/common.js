// The scripts share one scope. Users' text enters the page through `element` and textContent alone, never as markup.
const byId = (id) => document.getElementById(id);
let language = localStorage.language ?? (navigator.language.startsWith("zh") ? "zh" : "en");
let model = {};
let noticeTimer;

function say(key, ...values) {
  return (STRINGS[key]?.[Number(language === "zh")] ?? key).replaceAll("{}", () => values.shift().toLocaleString());
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const chips = (labels) => labels.map((label) => element("span", { className: "chip" }, label));
const named = (labels) => labels.join(", ") || say("noLabel");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const toggled = (labels, label) => (labels.includes(label) ? labels.filter((one) => one !== label) : [...labels, label]);

// An object puts keys such as "7" first, whatever the order sent.
const ranked = (answer) => Object.entries(answer.probabilities).sort((one, other) => other[1] - one[1]);

// An answer's labels without the ancestors that a hierarchy adds.
const ownLabels = ({ labels }) =>
  labels.filter((label) => !model.hierarchy || !labels.some((other) => other.startsWith(label + model.hierarchy)));

function notify(message, { error = false, lasting = false } = {}) {
  Object.assign(byId("notice"), { textContent: message, className: error ? "error" : "", hidden: !message });
  clearTimeout(noticeTimer);
  if (!lasting) noticeTimer = setTimeout(() => notify("", { lasting: true }), error ? 12000 : 3000);
}

async function send(method, route, { query = {}, json, body = json && JSON.stringify(json) } = {}) {
  const headers = { "Content-Type": json ? "application/json" : "application/octet-stream" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const given = Object.entries(query).filter(([, value]) => value);
  const response = await fetch(`v1/${route}?${new URLSearchParams(given)}`, { method, headers, body }).catch(() => {
    throw new Error(say("unreachable"));
  });
  if (response.status === 401) {
    byId("sign-in").hidden = false;
    throw new Error(sessionStorage.token ? say("wrongToken") : "");
  }
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

const ask = async (...request) => (await send(...request)).json();

// A handler that shows its failure.
const reporting = (work) => async (event) => {
  try {
    await work(event);
  } catch (error) {
    notify(error.message, { error: true });
  }
};

// A handler that ignores events while it runs, so that a second click or key cannot land on the next thing.
let isBusy = false;
const action = (work) =>
  reporting(async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    document.body.classList.toggle("busy", (isBusy = true));
    try {
      await work(event);
    } finally {
      document.body.classList.toggle("busy", (isBusy = false));
    }
  });

function afterPause(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(reporting(work), 200);
  };
}

async function refreshModel() {
  const [summary, { labels }] = await Promise.all([ask("GET", "model"), ask("GET", "labels")]);
  model = { ...summary, labels };
  const facts = say("summary", model.name, model.documents, labels.length);
  byId("summary").textContent = model.read_only ? `${facts} · ${say("readOnly")}` : facts;
  document.body.classList.toggle("read-only", model.read_only);
  byId("label-names").replaceChildren(...labels.map(({ name }) => element("option", { value: name })));
}

// Store a person's labels for a document, or for a text that has no id.
async function teach({ id, text }, labels) {
  const taught = await (id
    ? ask("PATCH", "documents", { query: { id }, json: { labels } })
    : ask("POST", "corrections", { json: { text, labels } }));
  notify(say("corrected", named(labels)));
  await refreshModel();
  return taught.id;
}

async function removeDocuments(query, question) {
  if (!confirm(question)) return false;
  notify(say("removed", (await ask("DELETE", "documents", { query })).removed));
  await refreshModel();
  return true;
}
