// Bounds as bars, each split into its terms, against the ceiling. Below them is the interval, or else the test rows' value.

import { renew } from "../util/dom.js"
import { atLam, number } from "../util/numbers.js"
import { INK, MUTED, SHADE, label, linear, roundUp, rule, shape, textWidth, tickText } from "../util/svg.js"

const TOP = 20
const NARROW = 450
const ROUND = [1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.4, 8, 10]

export function drawLadder(svg, { width, height }, shown, bound, { bounds, lam, testRows, standing }) {
  const { trueRisk, ceiling, ceilingText } = bounds[bound.id]
  const rungs = shown.map((rung) => {
    const { terms, totalText, status } = bounds[rung.id]
    const parts = rung.terms.filter(({ name }) => terms[name]).map((term) => ({ ...term, value: atLam(terms[term.name], lam) }))
    const text = totalText ? `${atLam(totalText, lam)} ${status}` : "+ …"
    return { name: rung.name, parts, text, chosen: rung === bound }
  })
  const interval = bound.ladder === "generation" && standing?.interval
  if (interval) {
    const parts = [{ label: "upper end", colour: "none", value: interval.upper }]
    rungs.push({ name: "The distance", parts, text: interval.text, truth: true })
  } else if (trueRisk !== undefined) {
    const parts = [{ label: bound.testLabel, colour: MUTED, value: trueRisk }]
    rungs.push({ name: `On ${testRows}`, parts, text: `${bound.testLabel.replace("test ", "")} ${number(trueRisk, 3)}`, truth: true })
  }
  svg.setAttribute("aria-label", rungs.map(({ name, text }) => `${name}: ${text}`).join(". "))

  // The axis changes only in round jumps, so that the user sees the bars move and not the axis.
  const tip = ({ parts }) => parts.reduce((sum, { value }) => sum + Math.max(value, 0), 0)
  const left = Math.max(100, ...rungs.map(({ name }) => 1.2 * textWidth(name) + 8))
  const [right, bottom] = [width - 14, height - 20]
  const headroom = ({ text }) => 1 / Math.min(0.75, Math.max(0.25, 1 - textWidth(text) / (right - left)))
  const end = roundUp(Math.max(...rungs.map((rung) => tip(rung) * headroom(rung))) || 1, ROUND)
  const start = Math.min(0, ...rungs.flatMap(({ parts }) => parts.map(({ value }) => value)))
  const x = linear(start, end, left, right)
  const row = (bottom - TOP) / rungs.length

  const drawn = [rule(left, bottom, right, bottom), rule(x(0), TOP, x(0), bottom)]
  const stride = roundUp(end / (width > NARROW ? 5.5 : 4), [1, 2, 5, 10])
  for (let tick = 0; tick <= end * 1.001; tick += stride) {
    drawn.push(label(x(tick), bottom + 11, tickText(tick), { "text-anchor": "middle" }))
  }
  const ceilingShows = ceiling !== null && ceiling < end
  if (ceilingShows) {
    drawn.push(shape("rect", { x: x(ceiling), y: TOP, width: right - x(ceiling), height: bottom - TOP, fill: SHADE }))
  }
  const middles = rungs.map((_, index) => TOP + (index + 0.5) * row)
  rungs.forEach(({ parts, chosen, truth }, index) => {
    let reached = 0
    for (const { label: name, colour, value } of parts) {
      const from = value < 0 ? value : reached
      const bar = { x: x(from), y: middles[index] - row * 0.36, width: x(Math.abs(value)) - x(0), height: row * 0.72 }
      const tooltip = shape("title", {}, [`${value < 0 ? "log density ratio" : name} ${number(value)}`])
      drawn.push(shape("rect", { ...bar, fill: colour, opacity: chosen || truth ? 1 : 0.55 }, [tooltip]))
      reached += Math.max(value, 0)
    }
  })
  if (interval) {
    const [low, high, middle, bold] = [x(interval.lower), x(interval.upper), middles.at(-1), { "stroke-width": 2.5 }]
    drawn.push(rule(low, middle, high, middle, INK, bold), ...[low, high].map((at) => rule(at, middle - row / 4, at, middle + row / 4, INK, bold)))
  }
  if (ceilingShows) {
    const text = `ceiling: says nothing above ${ceilingText}`
    const half = textWidth(text) / 2
    rungs.forEach((rung, index) => {
      // Keep the ceiling's line off the numbers, where it would look like a digit or hide a decimal point.
      const intoText = x(ceiling) - x(tip(rung))
      if (intoText > 3 && intoText < 1.1 * textWidth(rung.text) + 7) return
      drawn.push(rule(x(ceiling), middles[index] - row / 2, x(ceiling), middles[index] + row / 2, INK, { "stroke-dasharray": "4 3", "stroke-width": 1.5 }))
    })
    drawn.push(label(Math.min(x(ceiling), right - half), 9, text, { "text-anchor": "middle" }))
  } else {
    const text = ceiling === null ? "no ceiling: the space is unbounded" : `ceiling: says nothing above ${ceilingText} →`
    drawn.push(label(right, 9, text, { "text-anchor": "end" }))
  }
  rungs.forEach((rung, index) => {
    const style = { class: "pv-halo", "font-size": 14, "font-weight": rung.chosen ? 700 : 400 }
    drawn.push(label(left - 6, middles[index], rung.name, { ...style, "text-anchor": "end" }))
    drawn.push(label(x(tip(rung)) + 5, middles[index], rung.text, style))
  })
  renew(svg, drawn)
}
