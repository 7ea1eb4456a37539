byId("upload").onsubmit = action(async (event) => {
  const [file] = byId("file").files;
  const link = byId("download");
  const query = {
    name: file.name,
    text_column: byId("text-column").value,
    sheet: byId("sheet").value,
    encoding: byId("encoding").value,
    lines: byId("lines").checked,
  };
  // A browser hides the server's refusal of a body that it is still sending.
  if (file.size > 64e6) throw new Error(say("fileHint"));
  notify(say("working"), { lasting: true });
  if (event.submitter === byId("pick")) {
    const picks = (await ask("POST", "files/unsure", { query: { ...query, count: 100 }, body: file })).worth_labelling;
    await fillQueue(picks.map(({ text }) => ({ text })));
    return;
  }
  link.hidden = true;
  byId("notes").textContent = "";
  const format = byId("format").value;
  const response = await send("POST", "files/classify", { query: { ...query, format }, body: file });
  const name = `${file.name.replace(/\.[^.]*$/, "")}.sorted.${format}`;
  URL.revokeObjectURL(link.href);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(link, { href, download: name, textContent: say("download", name), hidden: false });
  byId("notes").textContent = decodeURIComponent(response.headers.get("X-Fenlei-Notes"));
  notify("");
});
