// An item is a text, with its id and labels if it is a training document.
const queue = { items: [], place: 0, keys: new Map() };

function fillQueue(items) {
  Object.assign(queue, { items, place: 0 });
  notify(items.length ? "" : say("nothingFound"));
  return show("queue");
}

async function showQueued() {
  const item = queue.items[queue.place];
  if (item && !item.offered) {
    const [answer] = (await ask("POST", "classify", { json: { texts: [item.text], top: 9 } })).predictions;
    const likely = ranked(answer).map(([label]) => label);
    item.offered = [...new Set([...(item.id ? [item.suggested, ...item.labels] : []), ...likely])].slice(0, 9);
    item.chosen = item.labels ?? (model.multi_label ? ownLabels(answer) : []);
  }
  queue.keys = new Map([["ArrowLeft", () => moveBy(-1)]]);
  byId("card").hidden = !item;
  if (!item) {
    byId("progress").textContent = say(queue.items.length ? "queueDone" : "queueEmpty");
    return;
  }
  byId("progress").textContent = say("progress", queue.place + 1, queue.items.length);
  byId("why").textContent = item.suggested ? say("doubted", named(item.labels), item.suggested) : say("unsure");
  byId("queued-text").textContent = item.text.slice(0, 20000);
  byId("choices").replaceChildren(
    ...item.offered.map((label, rank) =>
      keyButton(String(rank + 1), label, () => choose(item, label), { ariaPressed: item.chosen.includes(label) }),
    ),
  );
  byId("moves").replaceChildren(
    item.chosen.length || model.multi_label ? keyButton("Enter", say("keep"), () => save(item)) : "",
    keyButton("ArrowLeft", say("back"), () => moveBy(-1)),
    keyButton("ArrowRight", say("skip"), () => moveBy(1)),
    keyButton("/", say("type"), () => byId("queued-label").focus()),
    item.id ? keyButton("Delete", say("remove"), () => discard(item)) : "",
  );
}

function keyButton(key, caption, work, properties = {}) {
  queue.keys.set(key, work);
  const sign = { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key;
  return element("button", { ...properties, onclick: action(work) }, element("kbd", {}, sign), caption);
}

function moveBy(step) {
  queue.place = Math.min(Math.max(queue.place + step, 0), queue.items.length);
  return showQueued();
}

function choose(item, label) {
  item.chosen = model.multi_label ? toggled(item.chosen, label) : [label];
  item.offered = [...new Set([...item.offered, label])];
  return model.multi_label ? showQueued() : save(item);
}

async function save(item) {
  item.id = await teach(item, item.chosen);
  item.labels = item.chosen;
  await moveBy(1);
}

async function discard(item) {
  if (await removeDocuments({ id: item.id }, say("reallyRemove", item.id))) queue.items.splice(queue.place, 1);
  await showQueued();
}

byId("audit").onclick = action(async () => {
  notify(say("working"), { lasting: true });
  await fillQueue((await ask("GET", "audit", { query: { count: 100 } })).suspects);
});

byId("queued-other").onsubmit = action(async () => {
  const input = byId("queued-label");
  await choose(queue.items[queue.place], input.value.trim());
  input.value = "";
  input.blur();
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input");
  if (isTyping && event.key === "Escape") event.target.blur();
  const isForButton = event.key === "Enter" && event.target.matches("button");
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (byId("queue").hidden || isTyping || isForButton || isModified || event.repeat) return;
  if (queue.keys.has(event.key)) action(queue.keys.get(event.key))(event);
});
