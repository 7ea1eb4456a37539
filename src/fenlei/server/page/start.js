const VIEWS = { trying: showAnswer, sorting: () => {}, queue: showQueued, browsing: showTrainingSet };
let view = "trying";

async function show(name) {
  view = name;
  for (const button of document.querySelectorAll("nav button")) {
    button.ariaPressed = button.dataset.view === name;
    byId(button.dataset.view).hidden = button.dataset.view !== name;
  }
  if (name === "queue") document.activeElement.blur(); // So that Enter goes to the queue, and not to a button.
  await VIEWS[name]();
}

async function start() {
  document.documentElement.lang = language === "zh" ? "zh-CN" : "en";
  byId("language").textContent = say("otherLanguage");
  for (const one of document.querySelectorAll("[data-say]")) one.textContent = say(one.dataset.say);
  for (const one of document.querySelectorAll("[data-hint]")) one.placeholder = one.ariaLabel = say(one.dataset.hint);
  await refreshModel();
  byId("sign-in").hidden = true;
  document.querySelector("main").hidden = false;
  await show(view);
}

for (const button of document.querySelectorAll("nav button")) button.onclick = reporting(() => show(button.dataset.view));

byId("language").onclick = reporting(() => {
  localStorage.language = language = language === "zh" ? "en" : "zh";
  return start();
});

// The token stays in this tab, and leaves it only as a header.
byId("sign-in").onsubmit = action(() => {
  sessionStorage.token = byId("token").value;
  byId("token").value = "";
  notify("");
  return start();
});

reporting(start)();
