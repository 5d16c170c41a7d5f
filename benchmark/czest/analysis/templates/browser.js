"use strict";
// Only one page of examples is ever in the document, and data enters it as text nodes alone.
const PAGE_SIZE = 20;
const [TEXT, POINTS, START, F1, FORGIVEN, CONTAINS] = [0, 1, 2, 3, 4, 5];
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// The view. The address holds it, and the controls are set from it, so that neither can differ from the list.
// It names data and systems rather than numbering them, so a link outlives a report made again with more runs.

const DEFAULTS = { data: "", system: "", against: "", filter: "wrong", search: "", page: "1", id: "" };
const numbered = (names) => names.map((name, index) => (names.indexOf(name) < index ? `${name} (${index + 1})` : name));
const DATA_NAMES = numbered(Array.from(byId("data").options, (option) => option.text));
const parsed = [];
let view, data, system, against;

function address(wanted) {
  const given = Object.entries(wanted).filter(([key, value]) => value !== DEFAULTS[key]);
  return `${location.href.split("#")[0]}#${new URLSearchParams(given)}`;
}

function go(changes, how = "pushState") {
  show({ ...view, page: "1", id: "", ...changes });
  if (address(view) !== location.href) history[how]({}, "", address(view));
}

function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const lacking = show(Object.fromEntries(Object.entries(DEFAULTS).map(([key, value]) => [key, given.get(key) ?? value])));
  byId("lacking").textContent = lacking.map((name) => `The link names “${name}”, which this report does not have.`).join(" ");
  // On Back and reload, the entry has a state, and the browser restores the scroll position itself.
  if (!history.state && Object.keys(DEFAULTS).some((key) => given.has(key))) {
    (view.id ? byId("position").parentElement : byId("browser")).scrollIntoView();
    history.replaceState({}, "");
  }
}

// Filters and search

const answerOf = (example, index = system) => example.answers[example.by[index]];
const isRight = (answer) => answer[POINTS] === 100;
const FILTERS = {
  all: () => true,
  wrong: (example) => !isRight(answerOf(example)),
  morphology: (example) => Boolean(answerOf(example)[FORGIVEN]),
  contains: (example) => Boolean(answerOf(example)[CONTAINS]) && !isRight(answerOf(example)),
  disagree: (example) =>
    (against < 0 ? example.answers : [answerOf(example, against)]).some((other) => isRight(other) !== isRight(answerOf(example))),
};

// Unicode does not decompose these.
const PLAIN = { ł: "l", đ: "d", ð: "d", ø: "o", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ", _: " " };
const UNPLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");
const fold = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}]/gu, "").replace(UNPLAIN, (letter) => PLAIN[letter])
    .replace(/[‐-―−]/g, "-").replace(/[‘’‚ʼ]/g, "'").replace(/[“”„«»]/g, '"').replace(/\s\s+|[^\S ]/g, " ");

function ownText(example) {
  const answers = example.choices ?? [...example.gold, ...example.answers].map((answer) => answer[TEXT]);
  return (example.folded ??= fold([example.id, example.title, example.question, ...answers].join(" | ")));
}

/** The examples that have every word or "quoted phrase". Those that need their paragraph for it come last. */
function search(query) {
  const terms = Array.from(fold(query).matchAll(/"([^"]+)"|[^ "]+/g), (match) => match[1] ?? match[0]);
  if (!terms.length) return data.examples;
  const paragraphs = (data.folded ??= data.paragraphs.map(fold));
  const [first, last] = [[], []];
  for (const example of data.examples) {
    const rest = terms.filter((term) => !ownText(example).includes(term));
    if (rest.every((term) => paragraphs[example.paragraph]?.includes(term))) (rest.length ? last : first).push(example);
  }
  return first.concat(last);
}

// An example's card

function inLanguage(node) {
  node.lang = data.lang;
  return node;
}

function markedParagraph(example) {
  // Offsets count code points, which Array.from gives and string indices do not.
  const characters = Array.from(data.paragraphs[example.paragraph]);
  const answer = answerOf(example);
  const spans = [...example.gold.map(([text, start]) => ["gold", text, start]), ["predicted", answer[TEXT], answer[START]]]
    .filter(([, , start]) => start >= 0)
    .map(([kind, text, start]) => ({ kind, start, end: start + Array.from(text).length }));
  const cuts = [...new Set([0, characters.length, ...spans.flatMap((span) => [span.start, span.end])])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, index) => {
    const text = characters.slice(cuts[index], end).join("");
    const kinds = new Set(spans.filter((span) => span.start < end && end <= span.end).map((span) => span.kind));
    return kinds.size ? element("mark", [...kinds].join(" "), text) : text;
  });
  return inLanguage(element("p", "paragraph", ...pieces));
}

/** A verdict, an answer, and the systems that gave the example's answer number `index`. */
function answerRow(example, verdict, className, content, index) {
  const systems = data.systems.flatMap((name, each) =>
    example.by[each] === index ? [element("small", each === system ? "chosen" : each === against ? "against" : "", name)] : []);
  const label = element("span", `verdict ${className}`, verdict);
  return element("div", "answer", label, element("span", "", ...content), element("span", "systems", ...systems));
}

function qaRows(example) {
  const golds = [...new Set(example.gold.map(([text]) => text))];
  const gold = golds.length ? golds.map((text) => element("div", "", text)) : [element("i", "", "unanswerable")];
  const answers = example.answers.map((answer, index) => {
    const right = isRight(answer);
    const remarks = [
      answer[FORGIVEN] && `Thanks to morphology: ${answer[FORGIVEN]}`,
      !right && answer[F1] === 100 && "The gold answer’s words in another order or arrangement, which F1 ignores and exact match does not",
      !right && answer[CONTAINS] && "The reply contains the gold answer",
      answer[TEXT] && answer[START] < 0 && "Not a span of the paragraph",
    ];
    const text = answer[TEXT]?.trim() || element("i", "", answer[TEXT] === null ? "no prediction" : "abstained");
    const content = [text, ...remarks.filter(Boolean).map((remark) => element("small", "", remark))];
    const verdict = right ? "✓ Right" : answer[F1] ? `✗ F1 ${answer[F1]}` : "✗ Wrong";
    return answerRow(example, verdict, right ? "right" : "wrong", content, index);
  });
  return [markedParagraph(example), answerRow(example, "Gold", "", gold, -1), ...answers];
}

function copaRows(example) {
  const choices = example.choices.map((text, choice) => {
    const isGold = choice === example.label;
    const kinds = [isGold && "gold", answerOf(example)[TEXT] === choice && "predicted"].filter(Boolean);
    const index = example.answers.findIndex((answer) => answer[TEXT] === choice);
    const content = [inLanguage(element("mark", kinds.join(" "), text))];
    return answerRow(example, isGold ? "✓ Right" : "✗ Wrong", isGold ? "right" : "wrong", content, index);
  });
  const undecided = example.answers.flatMap((answer, index) => {
    if (answer[TEXT] !== null) return [];
    const content = [element("i", "", "no consistent choice")];
    if (answer[POINTS]) content.push(element("small", "", "Right in only one order of the choices"));
    return [answerRow(example, answer[POINTS] ? "✗ Half" : "✗ Wrong", "wrong", content, index)];
  });
  return [...choices, ...undecided];
}

/** What the chosen systems wrote, where that is more than their answer. */
function rawReplies(example) {
  return [system, against].flatMap((each) => {
    const replies = data.replies[each]?.[example.id];
    if (!Array.isArray(replies)) return [];
    const summary = element("summary", "", `${replies.length > 1 ? "Replies" : "Reply"} of ${data.systems[each]}`);
    // The letters in a reply are those of the order in which it was asked.
    const texts = replies.flatMap(([order, text]) => [
      order === null ? "" : element("small", "", `With “${example.choices[order]}” as A`),
      element("pre", "", text || element("i", "", "blank")),
    ]);
    const details = element("details", "reply", summary, ...texts);
    details.open = Boolean(view.id);
    return [details];
  });
}

function card(example) {
  const id = String(example.id);
  const link = Object.assign(element("a", "", id), { href: address({ ...view, id }), title: "Link to this example" });
  const about = element("small", "", example.title ? `${example.title} · ` : "", link);
  const question = inLanguage(element("h3", "", example.question));
  const rows = example.choices ? copaRows(example) : qaRows(example);
  return element("article", "card", about, question, ...rows, ...rawReplies(example));
}

// Showing a view

function setMenu(id, names, chosen) {
  const menu = byId(id);
  // Replacing the options would close a menu that the keyboard is moving through.
  if (menu.length !== names.length || names.some((name, index) => menu[index].value !== name)) {
    menu.replaceChildren(...names.map((name) => new Option(name || "any other system", name)));
  }
  menu.value = menu.title = chosen;
}

function chooseData(name) {
  const index = Math.max(0, DATA_NAMES.indexOf(name));
  data = parsed[index] ??= JSON.parse(document.querySelectorAll("script.examples")[index].textContent);
  data.systems = numbered(data.systems);
  data.filters ??= [
    "all",
    "wrong",
    data.morphology && "morphology",
    data.contains && "contains",
    data.systems.length > 1 && "disagree",
  ];
  return DATA_NAMES[index];
}

/** Show the nearest view that there is, and return the names in `wanted` that the report lacks. */
function show(wanted) {
  view = { ...wanted, data: chooseData(wanted.data) };
  system = Math.max(0, data.systems.indexOf(wanted.system));
  view.system = data.systems[system];
  const others = data.systems.filter((name) => name !== view.system);
  if (!others.includes(view.against)) view.against = "";
  against = data.systems.indexOf(view.against);
  if (!data.filters.includes(view.filter)) view.filter = "wrong";
  const single = view.id && data.examples.find((example) => String(example.id) === view.id);
  if (!single) view.id = "";

  setMenu("data", DATA_NAMES, view.data);
  setMenu("system", data.systems, view.system);
  setMenu("against", ["", ...others], view.against);
  byId("against").parentElement.hidden = !others.length;
  if (byId("search").value !== view.search) byId("search").value = view.search;
  const found = search(view.search);
  for (const button of byId("filters").children) {
    const filter = button.dataset.filter;
    button.hidden = !data.filters.includes(filter);
    button.setAttribute("aria-pressed", !single && filter === view.filter);
    button.lastElementChild.textContent = count(found.filter(FILTERS[filter]).length);
  }
  showList(found.filter(FILTERS[view.filter]), single);
  byId("lacking").textContent = "";
  return ["data", "system", "against", "id"].filter((key) => wanted[key] && wanted[key] !== view[key]).map((key) => wanted[key]);
}

function showList(kept, single) {
  const pages = Math.ceil(kept.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(pages, parseInt(view.page) || 1));
  view.page = String(page);
  const first = (page - 1) * PAGE_SIZE;
  const shown = single ? [single] : kept.slice(first, first + PAGE_SIZE);
  byId("examples").replaceChildren(...shown.map(card));
  const range = kept.length ? `${count(first + 1)}–${count(first + shown.length)} of ${count(kept.length)}` : "No example matches";
  byId("position").textContent = single ? "One example" : range;
  byId("list").hidden = !single;
  for (const button of document.querySelectorAll("[data-step]")) {
    button.hidden = Boolean(single) || pages < 2;
    button.disabled = button.dataset.step < 0 ? page === 1 : page === pages;
  }
  const losses = kept.filter(FILTERS.wrong).length;
  byId("tally").textContent = view.filter === "disagree" && !single && kept.length
    ? `${view.system} is right in ${count(kept.length - losses)} of these, and wrong in ${count(losses)}.`
    : "";
}

/** Bring the list's start into view, and the keyboard's focus with it unless that is there already. */
function toListStart() {
  const pager = byId("position").parentElement;
  if (!pager.contains(document.activeElement) || document.activeElement.matches(":disabled, [hidden]")) {
    byId("examples").focus({ preventScroll: true });
  }
  pager.scrollIntoView();
}

/** Put each long list of ids in a note behind a button. */
function foldIds(note) {
  const pieces = note.textContent.split(/(?<= )((?:(?=[^\s,]*\d)[^\s,]+, ){2,}(?=[^\s,]*\d)[^\s,]*[^\s,.])/);
  note.replaceChildren(...pieces.map((piece, index) => {
    if (index % 2 === 0 || piece.length < 60) return piece;
    const button = element("button", "ids", `show ${piece.split(", ").length}`);
    button.onclick = () => button.replaceWith(piece);
    return button;
  }));
}

byId("data").onchange = ({ target }) => go({ data: target.value });
byId("system").onchange = ({ target }) =>
  go({ system: target.value, against: target.value === view.against ? view.system : view.against, id: view.id });
byId("against").onchange = ({ target }) => go({ against: target.value, filter: "disagree", id: view.id });
// A search is one step of the history, however many keys it takes.
byId("search").oninput = ({ target }) => go({ search: target.value }, view.search && target.value ? "replaceState" : "pushState");
for (const button of byId("filters").children) button.onclick = () => go({ filter: button.dataset.filter });
for (const button of document.querySelectorAll("[data-step], #list")) {
  button.onclick = () => {
    go({ page: String(Number(view.page) + Number(button.dataset.step ?? 0)) });
    toListStart();
  };
}
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    if (!history.state) return;
    event.preventDefault(); // the address keeps the view
    const section = Object.assign(byId(link.hash.slice(1)), { tabIndex: -1 });
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  };
}
document.querySelectorAll("p.note").forEach(foldIds);
addEventListener("popstate", followAddress);
followAddress();
