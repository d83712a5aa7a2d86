// The formula, as a row of cards: each term with its symbol, its value and its own chart over training.

import { logTicks } from "./curve.js"
import { element } from "./dom.js"
import { atLam, draw, erase, number } from "./plot.js"

function card(term) {
  const formula = element("div", "pv-card-formula")
  formula.innerHTML = term.mathml // The server's own formulas; never a user's text.
  const made = element("div", "pv-card", [
    element("div", "pv-card-label", [term.label]),
    formula,
    element("div", "pv-card-value"),
    element("div", "pv-card-note"),
    element("div", "pv-chart"),
  ])
  made.dataset.term = term.name
  made.title = term.meaning
  made.style.setProperty("--colour", term.colour)
  return made
}

function build(row, bound) {
  row.querySelectorAll(".pv-chart").forEach(erase)
  const total = { name: "total", label: "bound on", colour: "var(--st-text-color)", mathml: bound.mathml, meaning: bound.about }
  const terms = bound.terms.flatMap((term, index) => [element("div", "pv-sign", [index ? "+" : "="]), card(term)])
  row.replaceChildren(card(total), ...terms)
  row.dataset.bound = bound.id
}

function overTraining(theme, head, steps, lines, yaxis) {
  const prior = { type: "rect", yref: "paper", x0: 0, x1: head.priorSteps, y0: 0, y1: 1, fillcolor: theme.shade, line: { width: 0 }, layer: "below" }
  return {
    data: lines.map(([y, line]) => ({
      x: steps, y, line, cliponaxis: false,
      mode: "lines+markers",
      marker: { color: line.color, size: y.map((_, index) => (index === y.length - 1 && !line.dash ? 6 : 0)), opacity: 1, line: { width: 0 } },
    })),
    layout: {
      margin: { l: yaxis.tickvals.length ? 42 : 6, r: 6, t: 6, b: 18 },
      font: { family: theme.font, color: theme.text, size: 12 },
      xaxis: {
        range: [0, head.steps], showgrid: false, zeroline: false, showline: true, linecolor: theme.grid, tickangle: 0,
        tickvals: [(head.priorSteps || head.steps) / 2], ticktext: [head.priorSteps ? "prior stage" : "training"],
      },
      yaxis: { showgrid: false, zeroline: false, ...yaxis },
      shapes: head.priorSteps ? [prior] : [],
    },
  }
}

/** The term's own scale, labelled at its two ends. A steady term gets a level line, not magnified noise. */
function ownScale(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)]
  const steady = high - low <= 2e-3 * Math.abs(high)
  const pad = steady ? Math.abs(high) || 1 : (high - low) * 0.08
  const tickvals = steady ? [] : [low, high]
  const short = (value, digits) => (value && Math.abs(value) < 1e-3 ? value.toExponential(0).replaceAll("-", "−") : number(value, digits))
  const digits = short(low, 2) === short(high, 2) ? 3 : 2
  return { range: [low - pad, high + pad], tickvals, ticktext: tickvals.map((value) => short(value, digits)), zeroline: low < 0 }
}

export function drawCards(row, theme, { key, head, bound, frames, position, lam }) {
  if (row.dataset.bound !== bound.id) build(row, bound)
  const series = (read) => frames.map((frame) => read(frame.bounds[bound.id]))
  const sofar = (values) => values.slice(0, position + 1)
  const steps = sofar(frames.map((frame) => frame.step))
  const now = frames[position].bounds[bound.id]
  const fill = (name, value, note, figure) => {
    const [, , valueLine, noteLine, chart] = row.querySelector(`[data-term="${name}"]`).children
    valueLine.textContent = value
    noteLine.textContent = note
    if (figure) draw(chart, theme, [key, ...figure.key], figure.build, { staticPlot: true })
  }

  const [totals, risks] = [series((at) => atLam(at.total, lam)), series((at) => at.trueRisk)]
  fill("total", atLam(now.totalText, lam), `━ bound  ┈ true risk${now.ceiling === null ? "" : "  ╌ ceiling"}`, {
    key: [position, totals],
    build() {
      const levels = [...totals, ...risks, now.ceiling].filter((level) => level > 0)
      const range = [Math.log10(Math.max(Math.min(...levels), Math.min(...totals) / 100) / 1.3), Math.log10(Math.max(...levels) * 1.3)]
      const lines = [
        [steps.map(() => now.ceiling), { color: theme.muted, width: 1.5, dash: "dash" }],
        [sofar(risks), { color: theme.text, width: 1.5, dash: "dot" }],
        [sofar(totals), { color: theme.text, width: 2.5 }],
      ]
      return overTraining(theme, head, steps, lines, { type: "log", range, ...logTicks(range) })
    },
  })

  for (const { name, colour, fixedBy } of bound.terms) {
    if (name === "allowance") {
      const paid = now.terms.allowance
      const note = paid ? "Pays for the λ slider, Stop and any sampled mean." : "Paid at the last frame, for the certificate."
      fill(name, paid ? number(atLam(paid, lam)) : "–", note)
      continue
    }
    const values = series((at) => atLam(at.terms[name], lam))
    const lines = [[sofar(values), { color: colour, width: 2.5 }]]
    // A steady term's line is drawn whole, once: it is known before training starts.
    const figure = fixedBy
      ? { key: [number(values[0], 3)], build: () => overTraining(theme, head, [0, head.steps], [[[values[0], values[0]], { color: colour, width: 2.5, dash: "solid" }]], ownScale([values[0]])) }
      : { key: [position, values], build: () => overTraining(theme, head, steps, lines, ownScale(values)) }
    fill(name, number(values[position]), fixedBy ? `set by ${fixedBy}` : "moves in training", figure)
  }
}
