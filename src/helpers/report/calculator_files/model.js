"use strict";
// Scoring one patient, as helpers.models does. Numbers that JSON lacks arrive as text ("NaN",
// "Infinity"), which arithmetic and comparison turn back into numbers.

const model = JSON.parse(document.getElementById("model").textContent);

/** Bad input, with a message for the user. */
class Refusal extends Error {}

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/;
const MISSING = new Set(model.missing);
const YES_NO = new Map(model.yesNo);

const fold = (text) => text.trim().replace(/\s+/g, " ").toUpperCase().toLowerCase();
const levelKey = (text) => (NUMBER.test(text) ? Number(text) : fold(text));
const settled = (score) => Math.round(score * 1e10) / 1e10;
const sum = (values) => values.reduce((total, value) => total + value, 0);

function listing(names, limit = 12) {
  const rest = names.length > limit ? ` and ${(names.length - limit).toLocaleString("en")} more` : "";
  return names.slice(0, limit).map((name) => `“${name}”`).join(", ") + rest;
}

function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** A cell's number, or the position of its level; NaN if it is empty and may be. */
function readCell(predictor, cell) {
  if (MISSING.has(cell)) {
    if (predictor.imputed) return NaN;
    throw new Refusal("The model has no way to fill this in: give a value.");
  }
  const gathered = Object.entries(predictor.gathered ?? {});
  const text = gathered.find(([value]) => levelKey(value) === levelKey(cell))?.[1] ?? cell;
  if (predictor.levels) {
    const alike = predictor.accepted.includes(text)
      ? [text]
      : predictor.accepted.filter((level) => levelKey(level) === levelKey(text));
    if (alike.length === 1) return predictor.levels.indexOf(alike[0]);
    const problem =
      predictor.role === "batch" ? "That batch was never calibrated" : "No training patient had that";
    throw new Refusal(`${problem}. The model knows ${listing(predictor.accepted)}.`);
  }
  let value = NUMBER.test(text) ? Number(text) : NaN;
  if (predictor.scale === "binary") {
    const answer = YES_NO.get(fold(text)) ?? value;
    if (answer === 0 || answer === 1) return answer;
    throw new Refusal("Give 0 or 1, or no or yes.");
  }
  if (!Number.isFinite(value)) throw new Refusal("Give a number, without units or separators.");
  if (predictor.stored_as) {
    if (value > model.highestLog) throw new Refusal(`The model takes it as ${predictor.stored_as}.`);
    value = predictor.scale === "counts" ? Math.round(2 ** value - 1) : 2 ** value - 1;
  }
  const [low, high] = predictor.possible;
  if (value < low || value > high) {
    const span = Number.isFinite(high) ? `from ${low} to ${high}` : `of ${low} or more`;
    throw new Refusal(`The model takes ${predictor.scale} values ${span}.`);
  }
  return value;
}

// Each takes an operation's parameters and the columns that it reads, as {name, levels, value}.
const changing = (columns, change) =>
  columns.map((column, j) => ({ ...column, value: change(column.value, j, column) }));

const OPERATIONS = {
  fill: ({ fills }, columns) =>
    changing(columns, (value, j) => (Number.isNaN(value) ? Number(fills[j]) : value)),

  encode: ({ columns: positions, codes }, columns) =>
    changing(
      positions.map((position) => columns[position]),
      (value, j) => (codes[j] < 0 || Number.isNaN(value) ? value : Number(value === codes[j])),
    ),

  log: ({ base, offset }, columns) =>
    changing(columns, (value, _, { name }) => {
      if (value + offset <= 0) {
        throw new Refusal(`“${name}” must be above ${0 - offset}. Give it on its original scale.`);
      }
      return Math.log(value + offset) / Math.log(base);
    }),

  scale: ({ centres, spreads }, columns) =>
    changing(columns, (value, j) => (value - centres[j]) / spreads[j]),

  size_factors: ({ columns: positions, log_reference: reference }, columns) => {
    const logRatios = positions
      .map((position, j) => Math.log(columns[position].value) - reference[j])
      .filter(Number.isFinite);
    if (!logRatios.length) throw new Refusal("The library has no reads in any reference gene.");
    const size = Math.exp(median(logRatios));
    return changing(columns, (value) => value / size);
  },

  adjust_batch: ({ batches, slopes, shifts }, columns) => {
    const { name, levels, value: code } = columns.at(-1);
    const row = batches.indexOf(levels[code]);
    if (row < 0) throw new Refusal(`That “${name}” was never calibrated.`);
    return changing(columns.slice(0, -1), (value, j) => value * slopes[row][j] + shifts[row][j]);
  },

  bin: ({ edges, labels }, columns) =>
    columns.map(({ name, value }, j) => ({
      name,
      levels: labels[j],
      value: Number.isNaN(value) ? NaN : edges[j].filter((edge) => value > edge).length,
    })),

  product: ({ factors }, columns) =>
    factors.map((positions) => {
      const present = positions.filter((position) => position >= 0).map((at) => columns[at]);
      return {
        name: present.map(({ name }) => name).join(" × "),
        value: present.reduce((product, { value }) => product * value, 1),
      };
    }),

  linear: ({ weights, intercepts, outputs }, columns) =>
    outputs.map((name, k) => ({
      name,
      value: sum(columns.map(({ value }, j) => value * weights[j][k])) + intercepts[k],
    })),

  threshold: ({ cut_off: cutOff }, [score]) => [
    score,
    { name: "high_risk", value: Number(settled(score.value) > settled(cutOff)) },
  ],
};

/** The probabilities that an output stands for: their columns in a table, and their labels. */
function probabilities(output) {
  const { outcome } = model;
  if (outcome.kind === "binary") {
    return [{ column: "probability", label: outcome.positive, value: 1 / (1 + Math.exp(-output[0])) }];
  }
  if (outcome.kind === "survival") {
    return outcome.horizons.map(({ time, log_hazard: logHazard }) => ({
      column: `probability_by_${time}_${outcome.unit}`,
      label: `Event by ${time} ${time === 1 ? outcome.unit.replace(/s$/, "") : outcome.unit}`,
      value: -Math.expm1(-Math.exp(output[0] + logHazard)),
    }));
  }
  const odds = output.map((value) => Math.exp(value - Math.max(...output)));
  return outcome.labels.map((label, k) => ({
    column: `probability_${label}`,
    label,
    value: odds[k] / sum(odds),
  }));
}

/** One patient's result, from what `readCell` gave for each predictor. */
function predict(values) {
  const columns = model.predictors.map(({ name, levels }, j) => ({ name, levels, value: values[j] }));
  for (const { kind, parameters, reads } of model.operations) {
    const written = OPERATIONS[kind](parameters, reads.map((number) => columns[number]));
    for (const column of written) columns.push(column);
  }
  const output = model.outputs.map((number) => columns[number].value);
  if (!output.every(Number.isFinite)) {
    throw new Refusal("The values are too large to score. Check their units.");
  }
  const named = (test) => model.predictors.filter((p, j) => test(values[j], p)).map((p) => p.name);
  const result = {
    probabilities: probabilities(output),
    imputed: named(Number.isNaN),
    outOfRange: named((value, { plausible: [low, high] }) => value < low || value > high),
  };
  if (model.outcome.kind !== "classes") return { ...result, score: output[0], highRisk: output[1] };
  const level = output.map(settled);
  return { ...result, predicted: model.outcome.labels[level.indexOf(Math.max(...level))] };
}
