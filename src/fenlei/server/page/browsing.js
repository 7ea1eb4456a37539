const narrowedTo = { label: null, batch: null };
let latestSearch = 0;

async function showTrainingSet() {
  const [{ batches }] = await Promise.all([ask("GET", "batches"), refreshModel()]);
  for (const [kind, counts] of [["label", model.labels], ["batch", batches]]) {
    if (!counts.some(({ name }) => name === narrowedTo[kind])) narrowedTo[kind] = null;
  }
  byId("labels").replaceChildren(...model.labels.map((count) => element("li", {}, narrowing("label", count))));
  byId("batches").replaceChildren(...batches.map((count) => element("li", {}, narrowing("batch", count), withdrawing(count))));
  await showDocuments();
}

function narrowing(kind, { name, documents }) {
  const onclick = reporting(() => {
    narrowedTo[kind] = narrowedTo[kind] === name ? null : name;
    return showTrainingSet();
  });
  const properties = { className: "quiet", ariaPressed: narrowedTo[kind] === name, onclick };
  return element("button", properties, element("bdi", {}, name), " ", element("small", {}, documents.toLocaleString()));
}

const removing = (caption, query, question) =>
  element(
    "button",
    {
      type: "button",
      className: "quiet danger changes",
      onclick: action(async () => (await removeDocuments(query, question)) && showTrainingSet()),
    },
    caption,
  );

const withdrawing = ({ name, documents }) => removing(say("withdraw"), { batch: name }, say("reallyWithdraw", documents, name));

async function showDocuments(skip = 0) {
  const turn = ++latestSearch;
  const found = await ask("GET", "documents", { query: { q: byId("search").value.trim(), ...narrowedTo, skip } });
  if (turn !== latestSearch) return;
  const rows = found.documents.map(documentRow);
  if (skip) byId("documents").append(...rows);
  else byId("documents").replaceChildren(...(rows.length ? rows : [element("p", { className: "hint" }, say("nothingFound"))]));
  byId("more").hidden = !found.more;
}

function documentRow({ id, text, length, labels, batch }) {
  const relabel = async (wanted) => {
    await teach({ id }, wanted);
    await showTrainingSet();
  };
  const hint = say(model.multi_label ? "addLabel" : "relabel");
  const input = element("input", { className: "changes", placeholder: hint, ariaLabel: hint, required: true });
  input.setAttribute("list", "label-names");
  const onsubmit = action(() => relabel([...(model.multi_label ? labels : []), input.value.trim()]));
  const dropping = (label) =>
    element(
      "button",
      { type: "button", className: "chip", title: say("dropLabel"), onclick: action(() => relabel(toggled(labels, label))) },
      `${label} ×`,
    );
  return element(
    "li",
    {},
    element("p", { className: "text", dir: "auto" }, length > [...text].length ? `${text}…` : text),
    element(
      "form",
      { className: "row", onsubmit },
      ...(model.multi_label && !model.read_only ? labels.map(dropping) : chips(labels)),
      element("small", {}, batch === null ? id : `${id} · ${batch}`),
      input,
      removing(say("remove"), { id }, say("reallyRemove", id)),
    ),
  );
}

byId("search").oninput = afterPause(() => showDocuments());
byId("more").onclick = action(() => showDocuments(byId("documents").children.length));
