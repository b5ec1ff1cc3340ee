// Delimited text in, CSV out.

const HEADER_SEARCH_ROWS = 30;
const ID_HEADER = /(^|[ _.-])(id|barcode|uuid|mrn)$|^(patient|sample|subject|case|record|usubj)(id)?$/i;
const PATIENT_HEADER = new RegExp(`^(${model.patientHeader})$`, "i");
const DECIMAL_COMMA = /^[-+]?\d*,\d+([eE][-+]?\d+)?$/;
const COULD_BE_THOUSANDS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;

/** The rows that hold anything, as trimmed cells. */
function splitRows(text, delimiter, limit = Infinity) {
  const cell = new RegExp(
    `(?: *"([^"]*(?:""[^"]*)*)" *|([^${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`,
    "y",
  );
  const rows = [];
  for (let row = [], end = null; end !== "" && rows.length < limit; ) {
    const [, quoted, plain, ending] = cell.exec(text);
    row.push((plain ?? quoted.replaceAll('""', '"')).trim());
    end = ending;
    if (end !== delimiter) {
      if (row.some(Boolean)) rows.push(row);
      row = [];
    }
  }
  return rows;
}

/** For each predictor, the positions of the headers that name it. */
function matchColumns(header) {
  const exact = new Map();
  const loose = new Map();
  header.forEach((name, position) => {
    exact.set(name, [...(exact.get(name) ?? []), position]);
    loose.set(fold(name), [...(loose.get(fold(name)) ?? []), position]);
  });
  return model.predictors.map(
    ({ name, spellings }) =>
      exact.get(name) ?? spellings.map((spelling) => loose.get(fold(spelling))).find(Boolean) ?? [],
  );
}

/** The delimiter and header row are those that name the most predictors, then the widest. */
function readTable(text) {
  const candidates = [",", "\t", ";"].flatMap((delimiter) =>
    splitRows(text, delimiter, HEADER_SEARCH_ROWS).map((row, at) => {
      const named = matchColumns(row).filter((found) => found.length).length;
      return { delimiter, at, named, width: row.length };
    }),
  );
  if (!candidates.length) throw new Refusal("The file is empty.");
  const [{ delimiter, at }] = candidates.sort((a, b) => b.named - a.named || b.width - a.width);
  const [header, ...rows] = splitRows(text, delimiter).slice(at);
  if (!rows.length) throw new Refusal("It has no patients. Give a row for each, under the header.");
  if (rows.every((row) => row.length === header.length + 1)) {
    // Either R left the row names without a header, or every row ends in a delimiter.
    header.splice(rows.some((row) => row.at(-1)) ? 0 : header.length, 0, "");
  }
  const ragged = rows.findIndex((row) => row.length !== header.length);
  if (ragged >= 0) {
    throw new Refusal(
      `Row ${ragged + 1} has ${rows[ragged].length} cells, but the header has ${header.length}.`,
    );
  }
  return { header, rows, delimiter };
}

/** Whether the cells write 1.5 as 1,5. One that could mean thousands is then refused if it differs. */
function hasDecimalCommas(cells, delimiter) {
  const sure = cells.filter((cell) => !COULD_BE_THOUSANDS.test(cell));
  if (sure.some((cell) => DECIMAL_COMMA.test(cell))) return true;
  return delimiter === ";" && !sure.some((cell) => NUMBER.test(cell) && cell.includes("."));
}

/** A result and an id for every row of a file's text. */
function scoreTable(text) {
  const { header, rows, delimiter } = readTable(text);
  const found = matchColumns(header);
  const having = (test) => model.predictors.filter((_, j) => test(found[j])).map((p) => p.name);
  const [absent, twice] = [having((at) => !at.length), having((at) => at.length > 1)];
  if (absent.length) throw new Refusal(`There is no column for ${listing(absent)}.`);
  if (twice.length) throw new Refusal(`More than one column is named ${listing(twice)}. Keep one.`);

  const positions = found.flat();
  const taken = new Set(positions);
  const isId = (name) => ID_HEADER.test(name) || PATIENT_HEADER.test(name);
  const labelled = header.findIndex((name, at) => !taken.has(at) && isId(name));
  const idAt = labelled < 0 && !taken.has(0) ? 0 : labelled;
  const numeric = positions.filter((_, j) => !model.predictors[j].levels);
  const commas = hasDecimalCommas(rows.flatMap((row) => numeric.map((at) => row[at])), delimiter);

  const read = (predictor, cell) => {
    if (!commas || predictor.levels) return readCell(predictor, cell);
    if (cell.includes(".") && NUMBER.test(cell)) {
      throw new Refusal("That point could part thousands. Use one decimal mark, and no separators.");
    }
    return readCell(predictor, cell.replace(",", "."));
  };
  const results = rows.map((row, i) => {
    const id = idAt < 0 ? String(i + 1) : row[idAt];
    const values = positions.map((at, j) =>
      explaining(
        () => read(model.predictors[j], row[at]),
        () => `Column “${header[at]}” is ${row[at] ? `“${row[at]}”` : "empty"} for patient “${id}”.`,
      ),
    );
    return { id, ...explaining(() => predict(values), () => `Patient “${id}”:`) };
  });
  return { idName: idAt < 0 ? "row" : header[idAt] || "id", results };
}

function explaining(attempt, where) {
  try {
    return attempt();
  } catch (error) {
    throw error instanceof Refusal ? new Refusal(`${where()} ${error.message}`) : error;
  }
}

/** The rows that `compendium score` prints. */
function resultRows({ idName, results }) {
  const entries = (result) =>
    [
      [idName, result.id],
      ["predicted", result.predicted],
      ["score", result.score],
      ...result.probabilities.map(({ column, value }) => [column, value]),
      ["high_risk", result.highRisk],
      ["imputed", result.imputed.join("; ")],
      ["out_of_range", result.outOfRange.join("; ")],
    ].filter(([, value]) => value !== undefined);
  const header = entries(results[0]).map(([name]) => name);
  return [header, ...results.map((result) => entries(result).map(([, value]) => value))];
}

/** Text that a spreadsheet would take for a formula gets an apostrophe before it. */
function toCsv(rows) {
  const cell = (value) => {
    if (typeof value === "number") return String(value);
    const text = /^\s*[=+\-@]/.test(value) && !NUMBER.test(value) ? `'${value}` : value;
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}
