// A row for each of the bound's parts and terms: its names, its history and its value. The details add its formula.

import { element, renew, setText, update } from "../util/dom.js"
import { offerSvg } from "../util/export.js"
import { atLam, number } from "../util/numbers.js"
import { INK, MUTED, SHADE, label, linear, path, rule, shape, textWidth, tickText } from "../util/svg.js"

const LEAST_CHANGE = 1e-3 // As a share of the value. A term that changes less counts as constant.
const LATELY = 10 // In entries of the history.
const SUM_LABELS = { certified: "Sum: the guarantee", estimate: "Sum: estimated bound", invalid: "Sum: no bound" }

/** Returns the value of a term, of the "margin" or of the "total" in one frame's bound, or undefined if it has none yet. */
export function partValue(at, name, lam) {
  const values = name === "total" || name === "margin" ? at?.[name] : at?.terms[name]
  return values && atLam(values, lam)
}

/** Writes a value with as many decimals as the total has, so that the column reads as a sum. */
export function alignedWith(totalText, value) {
  const decimals = totalText?.match(/^\d+\.(\d+)$/)?.[1].length
  const fixed = decimals ? value.toFixed(decimals) : ""
  return fixed && (+fixed || !value) ? fixed.replace("-", "−") : number(value, fixed ? 1 : 4)
}

function row(term, className, onPoint) {
  const cells = { plain: "b", label: "span", largest: "span", gist: "div", formula: "div", value: "div", note: "div" }
  const cell = Object.fromEntries(Object.entries(cells).map(([name, tag]) => [name, element(tag, `pv-term-${name}`)]))
  cell.chart = element("div", "pv-chart", [shape("svg", { role: "img" })])
  cell.plain.append(term.plain)
  cell.largest.append("largest")
  const names = element("div", "pv-term-names", [cell.plain, cell.label, cell.largest])
  const made = element("div", className, [names, cell.gist, cell.formula, cell.note, cell.chart, cell.value])
  Object.assign(made, { term, cell, tabIndex: 0 })
  made.dataset.term = term.name
  made.style.setProperty("--colour", term.colour)
  made.onpointerenter = made.onfocus = () => onPoint(term)
  made.onpointerleave = ({ pointerType }) => pointerType === "touch" || onPoint(null)
  made.onblur = () => onPoint(null)
  return made
}

function build(list, bound, onPoint) {
  const key = `${bound.id} ${bound.symbols}` // The symbols are in the key because a change of K can turn λ into λ′.
  if (list.dataset.bound === key) return
  const total = { name: "total", plain: "", label: "", colour: INK, mathml: bound.mathml, meaning: bound.about, pictures: {} }
  const rows = [...bound.parts, total].flatMap((part) => [
    row(part, "pv-term", onPoint),
    ...bound.terms.filter(({ name }) => part.terms?.includes(name)).map((term) => row(term, "pv-term pv-minor", onPoint)),
  ])
  list.replaceChildren(...rows)
  list.dataset.bound = key
}

function noteOn({ name, fixedBy }, bound, { picture, exploring }, value) {
  if (fixedBy) return `set by ${fixedBy}`
  if (name !== "allowance") return value === undefined || name === "margin" ? "" : "steady so far"
  const looks = [picture?.picked && "picking this run", bound.hasLam && "the λ slider", "Stop"].filter(Boolean)
  if (value !== undefined) return `pays for ${looks.join(", ")} and any sampled mean`
  return exploring ? "paid by a run, for its certificate" : "paid at the last frame"
}

/** Returns whether a drawn generator's stand-in for the KL is negative, which a KL never is, or has lately been so.
 * Looking back keeps the row's name from flickering while the value hovers around 0. */
function hasDipped(bound, { history: { entries, shown }, bounds }) {
  return [...entries.slice(0, shown).slice(-LATELY), { bounds }].some((entry) => entry.bounds[bound.id]?.divergence?.nats < 0)
}

/** Returns sentences for the caption on what the KL's row shows besides the term itself. */
export function remarksOn({ name }, bound, model) {
  if (name !== "kl") return []
  const dotted = model.exploring && model.detailed
  return [hasDipped(bound, model) && "For one drawn generator it is a log ratio, which can be negative.", dotted && "The dotted history is the KL in nats."].filter(Boolean)
}

/** Returns the paper's name and the one-line gist of the KL's row. */
function wordsOnKl(term, bound, model) {
  if (hasDipped(bound, model)) return ["log density ratio", "If little was learned, chance can take it below 0."]
  const { nats, unit } = model.bounds[bound.id].divergence ?? {}
  return [bound.isOfOneDraw ? "KL of one draw" : term.label, unit === "nats" ? `What ${bound.isOfOneDraw ? "this one draw" : "was"} learned, ${number(nats, 2)} nats, ÷ λ.` : term.gist]
}

/** Writes the rows' texts. Each row keeps its history in `points`, or null if that is not to be drawn. */
export function writeTerms(list, glossary, bound, model, onPoint) {
  build(list, bound, onPoint)
  const { history, lam, detailed } = model
  const now = model.bounds[bound.id]
  const totalText = now.totalText && atLam(now.totalText, lam)
  const sizeOf = ({ name }) => partValue(now, name, lam)
  const largest = totalText && bound.parts.reduce((most, part) => (sizeOf(part) > sizeOf(most) ? part : most))
  for (const made of list.children) {
    const { term, cell } = made
    const { name } = term
    const beside = (at) => (name === "kl" && model.exploring && detailed ? at?.divergence?.nats : undefined)
    const points = history.entries.map(({ step, mark, final, bounds: { [bound.id]: at } }) => ({ step, mark, final, value: partValue(at, name, lam), beside: beside(at) }))
    const all = points.filter((point) => point.value !== undefined)
    const value = sizeOf(term)
    const moves = name !== "allowance" && all.some((point) => !point.final && Math.abs(point.value - all[0].value) > LEAST_CHANGE * Math.abs(all[0].value))
    // Without the details no note stands in for a level history, so a part draws it.
    made.points = moves || (!detailed && all.length > 1 && !made.matches(".pv-minor")) ? points : null

    const [papers, gist = ""] = name === "kl" ? wordsOnKl(term, bound, model) : [term.label, term.gist]
    glossary.write(cell.label, papers)
    const nats = name === "kl" && now.divergence && `${number(now.divergence.nats, 2)} ${now.divergence.unit}`
    glossary.write(cell.gist, detailed ? nats || "" : gist)
    if (name === "total") setText(cell.plain, SUM_LABELS[now.status])
    const text = value === undefined ? "–" : name === "total" ? totalText : detailed ? number(value) : alignedWith(totalText, value)
    setText(cell.value, text)
    setText(cell.note, detailed && !moves ? noteOn(term, bound, model, value) : "")
    // The server's own formulas; never a user's text.
    if (detailed && term.mathml && !cell.formula.firstChild) cell.formula.innerHTML = term.mathml
    update(cell.largest, { hidden: name !== largest?.name })
    update(made.dataset, { moves: Boolean(made.points) })
    update(cell.chart.firstChild, { ariaHidden: !made.points })
    if (made.points) cell.chart.firstChild.ariaLabel = `The history of the ${name.replace("_", " ")}: from ${number(all[0].value)} to ${text}.`
  }
}

const range = (values) => [Math.min(...values), Math.max(...values)]

/** `points` are {step, mark, value}, and perhaps `beside`: a second value, dotted on a scale of its own.
 * A chart with no `axis` starts at 0, so that its shape does not mislead. */
function drawHistory(svg, { width, height }, { start = 0, end, shaded, shown }, points, colour, { named, axis }) {
  const [left, right, edge] = [axis ? 40 : 4, width - 5, axis ? 7 : 4]
  const x = linear(start, end, left, right)
  const trace = (key, thickness, dash) => {
    const known = (some) => some.filter((point) => point[key] !== undefined)
    const ends = range([...known(points).map((point) => point[key]), ...(axis ? [] : [0, 1e-300])])
    const [y, soFar] = [linear(...ends, height - edge, edge), known(points.slice(0, shown))]
    const [xs, ys] = [soFar.map(({ step }) => x(step)), soFar.map((point) => y(point[key]))]
    return { ends, y, xs, ys, last: soFar.at(-1), line: path(xs, ys, colour, thickness, dash) }
  }
  const { ends, y, xs, ys, last, line } = trace("value", 2)
  const marks = points.filter(({ mark }) => mark)
  const roomy = marks.filter(({ step }, index) => x(marks[index + 1]?.step ?? Infinity) - x(step) > 20)
  const ticks = ends.map(tickText)
  const onAxis = () => [
    ...(shaded ? [shape("rect", { x: left, width: x(shaded) - left, height, fill: SHADE })] : []),
    ...(shaded && named ? [label(x(shaded) - 4, 8, x(shaded) - left > 80 ? "prior stage" : "prior", { "text-anchor": "end" })] : []),
    ...ends.map((tick, at) => label(left - 4, y(tick), ticks[0] === ticks[1] ? number(tick) : ticks[at], { "text-anchor": "end" })),
    trace("beside", 1.5, "2 2").line,
  ]
  const area = () => shape("polygon", { points: `${xs[0]},${y(0)} ${xs.map((at, index) => [at, ys[index]]).join(" ")} ${xs.at(-1)},${y(0)}`, fill: colour, opacity: 0.15 })
  renew(svg, [
    ...(axis ? onAxis() : last ? [area()] : []),
    ...marks.map(({ step }) => rule(x(step), 0, x(step), height, MUTED, { "stroke-dasharray": "2 2", class: "pv-mark" })),
    line,
    ...(named ? roomy.map(({ step, mark }) => label(Math.min(x(step) + 2, width - textWidth(mark, 11)), 7, mark, { class: "pv-halo" })) : []),
    ...(last ? [shape("circle", { cx: x(last.step), cy: y(last.value), r: 3, fill: colour })] : []),
  ])
}

export const historyBoxes = (list) => [...list.children].filter(({ points }) => points).map(({ cell }) => cell.chart)

export function drawHistories(list, sizeOf, bound, model) {
  historyBoxes(list).forEach((box, index) => {
    const { term, points } = box.parentNode
    // Only the first chart labels the marks, which all charts share.
    drawHistory(box.firstChild, sizeOf(box), model.history, points, term.colour, { named: !index, axis: model.detailed })
    if (model.detailed && term.name !== "margin") offerSvg(box.firstChild, `${bound.id}-${term.name}`, model.onPaper(term.name === "total" ? "history" : term.name))
  })
}
