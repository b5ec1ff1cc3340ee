// The page. Text reaches it only as text nodes, never as markup.

const MAX_FILE_BYTES = 50e6;
const SHOWN_ROWS = 100;

const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** No model is certain, so none shows 0% or 100%. */
function percent(probability) {
  if (probability < 0.001) return "<0.1%";
  return probability > 0.999 ? ">99.9%" : `${(100 * probability).toFixed(1)}%`;
}

function track(probability, mark) {
  const bar = element("span", "track", element("span", "fill"));
  bar.setAttribute("aria-hidden", "true");
  bar.style.setProperty("--share", `${100 * probability}%`);
  if (mark !== undefined) {
    bar.append(element("span", "mark"));
    bar.style.setProperty("--mark", `${100 * mark}%`);
  }
  return bar;
}

const side = ({ highRisk }) => (highRisk ? "Above the cut-off" : "At or below the cut-off");

function cautions({ imputed, outOfRange }) {
  return [
    outOfRange.length && `Far outside the training range: ${listing(outOfRange)}. Check the units.`,
    imputed.length && `Filled in by the model: ${listing(imputed)}.`,
  ].filter(Boolean);
}

function resultParts(result) {
  const { predicted, score, highRisk } = result;
  const isBinary = model.outcome.kind === "binary";
  const cutOff = Number(model.cutOff);
  const mark = isBinary && highRisk !== undefined ? probabilities([cutOff])[0].value : undefined;
  const bars = result.probabilities.map(({ label, value }) =>
    element(
      "li",
      predicted === undefined || predicted === label ? "bar" : "bar minor",
      element("span", "label", label),
      element("span", "value", percent(value)),
      track(value, mark),
    ),
  );
  const parts = [element("ul", "bars", ...bars)];
  if (predicted !== undefined) parts.unshift(element("p", "verdict", `Most likely: ${predicted}`));
  if (highRisk !== undefined) parts.unshift(element("p", "verdict", side(result)));
  if (score !== undefined) {
    let line = `Score ${score.toFixed(3)} (${isBinary ? "log odds" : "log hazard ratio"}).`;
    if (highRisk !== undefined) line += ` The cut-off is ${cutOff.toFixed(3)}`;
    if (highRisk !== undefined) line += isBinary ? `, or ${percent(mark)}: the mark on the bar.` : ".";
    parts.push(element("p", "hint", line));
  }
  return [...parts, ...cautions(result).map((text) => element("p", "caution", text))];
}

/** A field's value, or undefined, with the reason shown under it if `insist` or it is not empty. */
function readField(form, j, insist) {
  const typed = form.elements[`p${j}`].value.trim();
  const predictor = model.predictors[j];
  const hasComma = !predictor.levels && hasDecimalCommas([typed]);
  let value;
  let problem = "";
  try {
    value = readCell(predictor, hasComma ? typed.replace(",", ".") : typed);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    problem = typed ? error.message : insist ? "The model needs this." : "";
  }
  byId(`p${j}-problem`).textContent = problem;
  byId(`p${j}`).setAttribute("aria-invalid", Boolean(problem));
  return value;
}

/** Show the form's result; returns the position of the first field that prevents one, or -1. */
function showCase(form, insist) {
  const values = model.predictors.map((_, j) => readField(form, j, insist));
  const wanting = values.filter((value) => value === undefined).length;
  const show = (...parts) => byId("result").replaceChildren(...parts);
  if (wanting) {
    show(element("p", "waiting", `${wanting} ${wanting > 1 ? "values" : "value"} still to enter.`));
  } else if (values.length && values.every(Number.isNaN)) {
    show(element("p", "waiting", "Enter what is known of the case."));
  } else {
    try {
      show(...resultParts(predict(values)));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      show(element("p", "problem", error.message));
    }
  }
  return values.indexOf(undefined);
}

function resultsTable({ idName, results }) {
  const columns = [
    ["predicted", "Most likely", ({ predicted }) => predicted],
    ["score", "Score", ({ score }) => score.toFixed(3)],
    ["highRisk", "Cut-off", ({ highRisk }) => (highRisk ? "above" : "not above")],
  ].filter(([key]) => results[0][key] !== undefined);
  const labels = results[0].probabilities.map(({ label }) => label);
  const headers = [idName, ...labels, ...columns.map(([, title]) => title), "Cautions"];
  const row = (result) =>
    element(
      "tr",
      "",
      element("th", "", result.id),
      ...result.probabilities.map(({ value }) => element("td", "share", percent(value), track(value))),
      ...columns.map(([, , text]) => element("td", "", text(result))),
      element("td", "flags", cautions(result).join(" ")),
    );
  return element(
    "table",
    "",
    element("thead", "", element("tr", "", ...headers.map((text) => element("th", "", text)))),
    element("tbody", "", ...results.slice(0, SHOWN_ROWS).map(row)),
  );
}

function save(name, rows) {
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob(["\ufeff", toCsv(rows)], { type: "text/csv" }));
  link.download = name;
  link.click();
}

async function showTable(file) {
  const status = byId("table-status");
  byId("table-results").hidden = true;
  try {
    if (file.size > MAX_FILE_BYTES) {
      throw new Refusal(`It is over ${MAX_FILE_BYTES / 1e6} MB. Score it with “compendium score”.`);
    }
    const text = await file.text();
    if (text.includes("\0")) throw new Refusal("It is not UTF-8 text. Save it as “CSV UTF-8”.");
    const scored = scoreTable(text);
    const n = scored.results.length;
    const flagged = scored.results.filter((result) => cautions(result).length).length;
    const shown = n > SHOWN_ROWS ? ` The first ${SHOWN_ROWS} are shown.` : "";
    status.className = "";
    status.textContent = `${file.name}: ${count(n)} scored, ${count(flagged)} with cautions.${shown}`;
    byId("table-rows").replaceChildren(resultsTable(scored));
    byId("download").onclick = () => save(byId("download").dataset.name, resultRows(scored));
    byId("table-results").hidden = false;
  } catch (error) {
    status.className = "problem";
    status.textContent = `${file.name}: ${error.message}`;
  }
}

const form = byId("case");
if (form) {
  form.addEventListener("input", () => showCase(form, false));
  form.addEventListener("reset", () => setTimeout(showCase, 0, form, false));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const first = showCase(form, true);
    (first < 0 ? byId("result-heading") : form.querySelector(`[name=p${first}]`)).focus();
  });
  showCase(form, false);
}

byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) showTable(target.files[0]);
  target.value = ""; // so that the same file can be chosen again once it is corrected
});
byId("template").addEventListener("click", () =>
  save("patients.csv", [["patient_id", ...model.predictors.map(({ name }) => name)]]),
);
