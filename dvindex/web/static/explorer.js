// Completion, shortcuts and signs of work. Every page works without them.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function optionFor(row, id) {
  const option = element(
    "li",
    { id, role: "option" },
    element("bdi", { className: "word" }, row.word),
    element("small", { className: "pos" }, row.pos ?? ""),
    element("small", {}, ...(row.form ? ["as in ", element("bdi", {}, row.form)] : [])),
    element("small", { className: "quiet" }, row.tokens.toLocaleString("en")),
  );
  option.dataset.word = row.pos ? `${row.word}/${row.pos}` : row.word;
  return option;
}

// The space and the subcorpus as the page shows them, whether or not they have been applied.
function takeScope(parameters) {
  const picker = document.getElementById("picker");
  const shown = picker ? new FormData(picker) : new URLSearchParams(location.search);
  for (const name of ["space", "where"]) {
    parameters.delete(name);
    for (const value of shown.getAll(name)) if (value.trim()) parameters.append(name, value);
  }
}

async function completions(prefix, signal) {
  const query = new URLSearchParams({ prefix });
  takeScope(query);
  const response = await fetch(`/complete?${query}`, { signal });
  return response.ok ? response.json() : [];
}

function addCompletion(input) {
  const list = element("ul", { id: `${input.name}-options`, role: "listbox", ariaLabel: "Completions", hidden: true });
  const box = element("div", { className: "combo" });
  input.replaceWith(box);
  box.append(input, list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  input.setAttribute("aria-controls", list.id);
  let active = -1;
  let request;

  function activate(place) {
    active = place;
    [...list.children].forEach((option, i) => (option.ariaSelected = String(i === place)));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function show(rows) {
    list.replaceChildren(...rows.map((row, i) => optionFor(row, `${list.id}-${i}`)));
    list.hidden = !rows.length;
    input.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  function close() {
    request?.abort();
    show([]);
  }

  function choose(option) {
    input.value = option.dataset.word;
    close();
    input.form.requestSubmit();
  }

  input.addEventListener("input", () => {
    const prefix = input.value.trimStart();
    if (!prefix) return close();
    request?.abort();
    activate(-1);
    request = new AbortController();
    // Without completions, the word can still be typed out.
    completions(prefix, request.signal).then(show, () => {});
  });
  input.addEventListener("keydown", (event) => {
    // While Chinese is being composed, these keys belong to the input method.
    if (list.hidden || event.isComposing) return;
    const count = list.children.length;
    if (event.key === "ArrowDown") activate((active + 1) % count);
    else if (event.key === "ArrowUp") activate((Math.max(active, 0) + count - 1) % count);
    else if (event.key === "Enter" && active >= 0) choose(list.children[active]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // or the input's blur would close the list first
    const option = event.target.closest("li");
    if (option) choose(option);
  });
}

function scrollToPath(tree) {
  const lit = [...tree.querySelectorAll(".token.lit")].map((token) => token.getBoundingClientRect());
  if (!lit.length) return;
  const frame = tree.getBoundingClientRect();
  let left = Math.min(...lit.map((box) => box.left));
  let right = Math.max(...lit.map((box) => box.right));
  if (right - left > frame.width) ({ left, right } = tree.querySelector(".token.own").getBoundingClientRect());
  tree.scrollLeft += (left + right - frame.left - frame.right) / 2;
}

function limitLength(box) {
  const longest = Number(box.dataset.longest);
  const refusal = `This may have ${longest.toLocaleString("en")} characters at most.`;
  box.addEventListener("input", () => box.setCustomValidity(box.value.length > longest ? refusal : ""));
}

// A download leaves the page as it is, so the server says by a cookie that it has answered.
function whenDownloadStarts(then) {
  document.cookie = "dvindex-download=; max-age=0; path=/";
  const timer = setInterval(() => {
    if (!document.cookie.includes("dvindex-download=")) return;
    clearInterval(timer);
    then();
  }, 100);
}

function showWork() {
  const sign = document.getElementById("working");
  const hide = () => (sign.hidden = true);
  document.addEventListener("submit", () => (sign.hidden = false));
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([href*='#'])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    sign.hidden = false;
    if (link.pathname.startsWith("/csv/")) whenDownloadStarts(hide);
  });
  sign.querySelector("button").addEventListener("click", () => (window.stop(), hide()));
  document.addEventListener("keydown", (event) => event.key === "Escape" && (window.stop(), hide()));
  window.addEventListener("pagehide", hide);
}

showWork();
// A page that comes back from the browser's cache must not show choices that were made to leave it.
window.addEventListener("pageshow", (event) => event.persisted && [...document.forms].forEach((form) => form.reset()));
document.querySelectorAll("[data-scoped]").forEach((form) => {
  form.addEventListener("formdata", (event) => takeScope(event.formData));
});
document.querySelectorAll("[data-longest]").forEach(limitLength);
document.querySelectorAll("[data-complete]").forEach(addCompletion);
document.querySelectorAll(".tree").forEach(scrollToPath);
document.addEventListener("keydown", (event) => {
  const withModifier = event.ctrlKey || event.metaKey;
  if (event.key === "Enter" && withModifier && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  } else if (event.key === "/" && !withModifier && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("search").focus();
  }
});
