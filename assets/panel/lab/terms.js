// A row for each term: its formula, its value and its history.

import { element, renew, setText, update } from "../util/dom.js"
import { offerSvg } from "../util/export.js"
import { atLam, number } from "../util/numbers.js"
import { INK, MUTED, SHADE, label, linear, path, rule, shape, textWidth, tickText } from "../util/svg.js"

const LEAST_CHANGE = 1e-3 // As a share of the value. A term that changes less counts as constant.
// On a phone the sentence is out of sight from this row, so the row itself says whether it is a guarantee.
const SUM_LABELS = { certified: "sum: a bound", estimate: "estimated bound", invalid: "invalid: no bound" }

function row(term, onPoint) {
  const formula = element("div", "pv-term-formula")
  formula.innerHTML = term.mathml // The server's own formulas; never a user's text.
  const made = element("div", "pv-term", [
    element("div", "pv-term-label", [term.label]),
    formula,
    element("div", "pv-term-value"),
    element("div", "pv-term-note"),
    element("div", "pv-chart", [shape("svg", { role: "img" })]),
  ])
  made.dataset.term = term.name
  made.tabIndex = 0
  made.style.setProperty("--colour", term.colour)
  made.onpointerenter = made.onfocus = () => onPoint(term)
  made.onpointerleave = ({ pointerType }) => pointerType === "touch" || onPoint(null)
  made.onblur = () => onPoint(null)
  return made
}

export function buildTerms(list, bound, onPoint) {
  const key = `${bound.id} ${bound.symbols}` // The symbols are in the key because a change of K can turn λ into λ′.
  if (list.dataset.bound === key) return
  const total = { name: "total", label: "", colour: INK, mathml: bound.mathml, meaning: bound.about, pictures: {} }
  list.replaceChildren(...[...bound.terms, total].map((term) => row(term, onPoint)))
  list.dataset.bound = key
}

const range = (values) => [Math.min(...values), Math.max(...values)]

/** `points` are {step, mark, value}, and perhaps `beside`: a second value, dotted on a scale of its own. */
function drawHistory(svg, { width, height }, { start = 0, end, shaded, shown }, points, colour, named) {
  const [left, right] = [40, width - 5]
  const x = linear(start, end, left, right)
  const trace = (key, thickness, dash) => {
    const known = (some) => some.filter((point) => point[key] !== undefined)
    const ends = range(known(points).map((point) => point[key]))
    const [y, soFar] = [linear(...ends, height - 7, 7), known(points.slice(0, shown))]
    return { ends, y, last: soFar.at(-1), line: path(soFar.map(({ step }) => x(step)), soFar.map((point) => y(point[key])), colour, thickness, dash) }
  }
  const { ends, y, last, line } = trace("value", 2)
  const marks = points.filter(({ mark }) => mark)
  const roomy = marks.filter(({ step }, index) => x(marks[index + 1]?.step ?? Infinity) - x(step) > 20)
  const ticks = ends.map(tickText)
  renew(svg, [
    ...(shaded ? [shape("rect", { x: left, width: x(shaded) - left, height, fill: SHADE })] : []),
    ...(shaded && named ? [label(x(shaded) - 4, 8, x(shaded) - left > 80 ? "prior stage" : "prior", { "text-anchor": "end" })] : []),
    ...ends.map((tick, at) => label(left - 4, y(tick), ticks[0] === ticks[1] ? number(tick) : ticks[at], { "text-anchor": "end" })),
    ...marks.map(({ step }) => rule(x(step), 0, x(step), height, MUTED, { "stroke-dasharray": "2 2", class: "pv-mark" })),
    trace("beside", 1.5, "2 2").line,
    line,
    ...(named ? roomy.map(({ step, mark }) => label(Math.min(x(step) + 2, width - textWidth(mark, 11)), 7, mark, { class: "pv-halo" })) : []),
    ...(last ? [shape("circle", { cx: x(last.step), cy: y(last.value), r: 3, fill: colour })] : []),
  ])
}

function noteOn({ name, fixedBy }, bound, { picture, exploring }, value) {
  if (fixedBy) return `set by ${fixedBy}`
  if (name !== "allowance") return value === undefined ? "" : "steady so far"
  const looks = [picture?.picked && "picking this run", bound.hasLam && "the λ slider", "Stop"].filter(Boolean)
  if (value !== undefined) return `pays for ${looks.join(", ")} and any sampled mean`
  return exploring ? "paid by a run, for its certificate" : "paid at the last frame"
}

/** Returns sentences for the caption on what the KL's row shows besides the term itself. */
export function remarksOn({ name }, bound, { history, exploring }) {
  if (name !== "kl") return []
  const dips = history.entries.some(({ bounds }) => bounds[bound.id]?.divergence?.nats < 0)
  return [dips && "For one drawn generator it is a log ratio, which can be negative.", exploring && "The dotted history is the KL in nats."].filter(Boolean)
}

export function drawTerms(list, sizeOf, bound, model) {
  const { history, lam } = model
  const now = model.bounds[bound.id]
  let named = true // Only the first chart labels the marks, which all charts share.
  for (const term of [...bound.terms, { name: "total", colour: INK }]) {
    const read = (at) => {
      const values = term.name === "total" ? at?.total : at?.terms[term.name]
      return values && atLam(values, lam)
    }
    const beside = (at) => (term.name === "kl" && model.exploring ? at?.divergence?.nats : undefined)
    const points = history.entries.map(({ step, mark, final, bounds: { [bound.id]: at } }) => ({ step, mark, final, value: read(at), beside: beside(at) }))
    const all = points.filter(({ value }) => value !== undefined)
    const value = read(now)
    const moves = term.name !== "allowance" && all.some((point) => !point.final && Math.abs(point.value - all[0].value) > LEAST_CHANGE * Math.abs(all[0].value))

    const made = list.querySelector(`[data-term="${term.name}"]`)
    const [title, , valueLine, noteLine, box] = made.children
    const text = value === undefined ? "–" : term.name === "total" ? atLam(now.totalText, lam) : number(value)
    if (term.name === "total") setText(title, SUM_LABELS[now.status])
    if (term.name === "kl") setText(title, now.divergence ? `KL · ${number(now.divergence.nats, 2)} ${now.divergence.unit}` : "KL")
    setText(valueLine, text)
    setText(noteLine, moves ? "" : noteOn(term, bound, model, value))
    update(made.dataset, { moves })
    update(box.firstChild, { ariaHidden: !moves })
    if (!moves) continue
    box.firstChild.ariaLabel = `The history of the ${term.name.replace("_", " ")}: from ${number(all[0].value)} to ${text}.`
    drawHistory(box.firstChild, sizeOf(box), history, points, term.colour, named)
    offerSvg(box.firstChild, `${bound.id}-${term.name}`, model.onPaper(term.name === "total" ? "history" : term.name))
    named = false
  }
}
