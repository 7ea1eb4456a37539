const SHOWN_LABELS = 6;
let latestTry = 0;
let tried = null;

async function showAnswer() {
  const text = byId("text").value;
  const turn = ++latestTry;
  const answer = text.trim() && (await ask("POST", "explain", { json: { text, passages: 0, neighbours: 3 } }));
  if (turn !== latestTry) return;
  byId("answer").hidden = !answer;
  if (!answer) return;
  tried = { text, labels: ownLabels(answer) };
  byId("verdict").textContent = answer.label === null ? say("abstains", say(answer.reason)) : named(tried.labels);
  const shown = ranked(answer).filter(([label], rank) => rank < SHOWN_LABELS || tried.labels.includes(label));
  byId("chances").replaceChildren(...shown.map(chanceButton));
  byId("evidence-title").textContent = answer.explained === null ? "" : say("evidence", answer.explained);
  byId("evidence").replaceChildren(...answer.shaded.map(shadedRun));
  byId("nearest").replaceChildren(
    ...answer.neighbours.map((near) => element("li", { dir: "auto" }, ...chips(near.labels), near.text.slice(0, 160))),
  );
}

function chanceButton([label, chance]) {
  return element(
    "button",
    {
      disabled: model.read_only,
      title: model.read_only ? "" : say(model.multi_label ? "clickToToggle" : "clickToCorrect"),
      ariaPressed: tried.labels.includes(label),
      onclick: action(() => correctTried(label)),
    },
    element("bdi", {}, label),
    element("progress", { value: chance }),
    element("small", {}, percent(chance)),
  );
}

function shadedRun([text, shade]) {
  if (!shade) return text;
  const mark = element("mark", { className: shade < 0 ? "against" : "" }, text);
  mark.style.setProperty("--shade", Math.abs(shade));
  return mark;
}

async function correctTried(label, { keep = false } = {}) {
  const others = tried.labels.filter((one) => !keep || one !== label);
  await teach({ text: tried.text }, model.multi_label ? toggled(others, label) : [label]);
  await showAnswer();
}

byId("text").oninput = afterPause(showAnswer);
byId("correction").onsubmit = action(async () => {
  await correctTried(byId("other-label").value.trim(), { keep: true });
  byId("other-label").value = "";
});
