"use strict";
// Only one page of examples is ever in the document, and data enters it as text nodes alone.
const PAGE_SIZE = 20;
const [TEXT, RIGHT, START, F1, FORGIVEN] = [0, 1, 2, 3, 4];
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const parsed = [];
const state = { data: null, system: 0, filter: "wrong", page: 0 };

const answerOf = (example) => example.answers[example.by[state.system]];
const FILTERS = {
  all: () => true,
  wrong: (example) => !answerOf(example)[RIGHT],
  morphology: (example) => Boolean(answerOf(example)[FORGIVEN]),
  disagree: (example) => example.answers.some((answer) => answer[RIGHT] !== example.answers[0][RIGHT]),
};

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function inLanguage(node) {
  node.lang = state.data.lang;
  return node;
}

function markedParagraph(example) {
  // Offsets count code points, which Array.from gives and string indices do not.
  const characters = Array.from(state.data.paragraphs[example.paragraph]);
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

function answerRow(example, verdict, className, content, index) {
  const systems = state.data.systems.flatMap((name, system) =>
    example.by[system] === index ? [element("small", system === state.system ? "chosen" : "", name)] : []);
  const label = element("span", `verdict ${className}`, verdict);
  return element("div", "answer", label, element("span", "", ...content), element("span", "", ...systems));
}

function qaRows(example) {
  const golds = [...new Set(example.gold.map(([text]) => text))];
  const gold = golds.length ? golds.map((text) => element("div", "", text)) : [element("i", "", "unanswerable")];
  const answers = example.answers.map((answer, index) => {
    const content = [answer[TEXT] || element("i", "", answer[TEXT] === null ? "no prediction" : "abstained")];
    if (answer[FORGIVEN]) content.push(element("small", "", `Thanks to morphology: ${answer[FORGIVEN]}`));
    if (answer[TEXT] && answer[START] < 0) content.push(element("small", "", "Not a span of the paragraph"));
    const verdict = answer[RIGHT] ? "✓ Right" : answer[F1] ? `✗ F1 ${answer[F1]}` : "✗ Wrong";
    return answerRow(example, verdict, answer[RIGHT] ? "right" : "wrong", content, index);
  });
  return [markedParagraph(example), answerRow(example, "Gold", "", gold, -1), ...answers];
}

function copaRows(example) {
  return example.choices.map((text, choice) => {
    const isGold = choice === example.label;
    const kinds = [isGold && "gold", answerOf(example)[TEXT] === choice && "predicted"].filter(Boolean);
    const index = example.answers.findIndex((answer) => answer[TEXT] === choice);
    const content = [inLanguage(element("mark", kinds.join(" "), text))];
    return answerRow(example, isGold ? "✓ Right" : "✗ Wrong", isGold ? "right" : "wrong", content, index);
  });
}

function card(example) {
  const about = element("small", "", [example.title, String(example.id)].filter(Boolean).join(" · "));
  const question = inLanguage(element("h3", "", example.question));
  return element("article", "card", about, question, ...(example.choices ? copaRows(example) : qaRows(example)));
}

function searchText(example) {
  const answers = example.choices ?? [...example.gold, ...example.answers].map((answer) => answer[TEXT]);
  return (example.folded ??= fold([example.id, example.title, example.question, ...answers].join("\n")));
}

function show() {
  const query = fold(byId("search").value.trim());
  const found = query ? state.data.examples.filter((example) => searchText(example).includes(query)) : state.data.examples;
  for (const button of byId("filters").children) {
    button.setAttribute("aria-pressed", button.dataset.filter === state.filter);
    button.lastElementChild.textContent = count(found.filter(FILTERS[button.dataset.filter]).length);
  }
  const kept = found.filter(FILTERS[state.filter]);
  const first = state.page * PAGE_SIZE;
  const page = kept.slice(first, first + PAGE_SIZE);
  byId("examples").replaceChildren(...page.map(card));
  byId("position").textContent = page.length
    ? `${count(first + 1)}–${count(first + page.length)} of ${count(kept.length)}`
    : "No example matches";
  for (const button of document.querySelectorAll("[data-step]")) {
    button.disabled = button.dataset.step < 0 ? first === 0 : first + PAGE_SIZE >= kept.length;
  }
}

function update(changes) {
  Object.assign(state, { page: 0 }, changes);
  show();
}

function chooseData() {
  const index = byId("data").selectedIndex;
  const data = (parsed[index] ??= JSON.parse(document.querySelectorAll("script.examples")[index].textContent));
  byId("system").replaceChildren(...data.systems.map((name) => element("option", "", name)));
  const useless = { morphology: !data.morphology, disagree: data.systems.length < 2 };
  for (const button of byId("filters").children) button.disabled = Boolean(useless[button.dataset.filter]);
  update({ data, system: 0, filter: useless[state.filter] ? "wrong" : state.filter });
}

byId("data").addEventListener("change", chooseData);
byId("system").addEventListener("change", () => update({ system: byId("system").selectedIndex }));
byId("search").addEventListener("input", () => update({}));
for (const button of byId("filters").children) {
  button.addEventListener("click", () => update({ filter: button.dataset.filter }));
}
for (const button of document.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => {
    update({ page: state.page + Number(button.dataset.step) });
    byId("position").parentElement.scrollIntoView({ block: "start" });
  });
}
chooseData();
