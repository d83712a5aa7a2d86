// The chosen bound as one bar of its parts, above a second bar for the same measurement on unseen rows.

import { renew } from "../util/dom.js"
import { atLam, number } from "../util/numbers.js"
import { INK, MUTED, SHADE, label, linear, linearTicks, roundUp, rule, shape, textWidth, tickText } from "../util/svg.js"
import { partValue } from "./terms.js"

const [TITLE, TOP, BOTTOM, TEST_TOP, AXIS] = [10, 21, 48, 70, 82]
const ROUND = [1, 1.5, 2, 3, 4, 6, 8, 10]
const TITLES = { certified: "Guarantee", estimate: "Estimated bound", invalid: "No bound" }
const SHORT_NAMES = { kl: "Learning", margin: "Margin", average_distance: "Step", latent_gap: "Gap" }
const DASHED = { "stroke-dasharray": "4 3", "stroke-width": 1.5 }

/** Returns the longer side of a stretch that the ceiling's line crosses, or else the whole stretch. */
function longestClear(from, to, ceiling) {
  if (!(ceiling > from && ceiling < to)) return [from, to]
  return ceiling - from > to - ceiling ? [from, ceiling] : [ceiling, to]
}

export function drawBar(svg, { width }, bound, { bounds, lam }) {
  const now = bounds[bound.id]
  const { trueRisk, ceiling, ceilingText, status } = now
  const parts = bound.parts.map((part) => ({ ...part, value: partValue(now, part.name, lam) })).filter(({ value }) => value !== undefined)
  const total = partValue(now, "total", lam)
  const name = status === "certified" && atLam(now.vacuous, lam) ? "True but useless" : TITLES[status]
  const title = `${name}: ${total === undefined ? "…" : atLam(now.totalText, lam)}`
  const errs = bound.testErrs && ` (usually ${bound.testErrs} the truth)`
  const tested = trueRisk === undefined ? "" : `Measured on unseen rows: ${number(trueRisk, 2)}${errs}`
  svg.ariaLabel = [title, ...parts.map(({ plain, value }) => `${plain} ${number(value)}`), tested].join(". ")

  // The axis changes only in round jumps, so that the user sees the bar move and not the axis.
  const gains = parts.filter(({ value }) => value > 0)
  const tip = gains.reduce((sum, { value }) => sum + value, 0)
  const [start, end] = [Math.min(0, total ?? 0, trueRisk ?? 0), roundUp(Math.max(tip, trueRisk ?? 0) || 1, ROUND)]
  const x = linear(start, end, 1, width - 1)
  const span = (from, to) => ({ x: x(Math.min(from, to)), width: Math.abs(x(to) - x(from)) })
  const row = { y: TOP, height: BOTTOM - TOP }

  const drawn = [label(0, TITLE, title, { "font-size": 15, "font-weight": 700, "data-part": "barTitle" })]
  let reached = 0
  for (const { name: part, plain, colour, value } of gains) {
    const place = span(reached, reached + value)
    const clear = longestClear(reached, Math.max(reached, Math.min(reached + value, total ?? tip)), ceiling)
    const room = span(...clear)
    reached += value
    const text = [plain, SHORT_NAMES[part]].find((each) => each && textWidth(each) + 4 < room.width) ?? ""
    const style = { fill: status === "invalid" ? MUTED : colour, stroke: "var(--st-background-color)", rx: 3, "data-segment": part }
    drawn.push(shape("rect", { ...place, ...row, ...style }, [shape("title", {}, [`${plain} ${number(value)}`])]))
    drawn.push(label(room.x + room.width / 2, (TOP + BOTTOM) / 2, text, { "text-anchor": "middle", "font-weight": 600, style: "fill: #0B0E14" }))
  }
  // A negative part takes its length back from the tip, so that the solid bar still ends at the total.
  for (const { name: part, plain, colour, value } of parts.filter((each) => each.value < 0)) {
    const style = { fill: "var(--st-background-color)", stroke: colour, ...DASHED, "data-segment": part }
    drawn.push(shape("rect", { ...span(reached, reached + value), ...row, ...style }, [shape("title", {}, [`${plain} ${number(value)}`])]))
    reached += value
  }
  if (ceiling === null) drawn.push(label(width, TITLE, "no worst possible value", { "text-anchor": "end", class: "pv-soft" }))
  else if (ceiling >= end) drawn.push(label(width, TITLE, `worst possible: ${ceilingText} →`, { "text-anchor": "end", class: "pv-soft" }))
  else {
    const text = `worst possible: ${ceilingText}`
    const key = width - textWidth(text, 13) - 6
    drawn.push(shape("rect", { ...span(ceiling, end), ...row, fill: SHADE }), rule(x(ceiling), TOP - 2, x(ceiling), BOTTOM + 3, INK, DASHED))
    drawn.push(rule(key, 1, key, 17, INK, DASHED), label(key + 5, TITLE, text))
  }
  if (tested) drawn.push(label(0, TEST_TOP - 9, tested), shape("rect", { ...span(0, trueRisk), y: TEST_TOP, height: AXIS - TEST_TOP - 2, rx: 3, fill: MUTED }))
  drawn.push(rule(0, AXIS, width, AXIS))
  for (const tick of linearTicks(start, end * 1.001, 4.5)) {
    const anchor = x(tick) < 12 ? "start" : x(tick) > width - 18 ? "end" : "middle"
    drawn.push(label(x(tick), AXIS + 8, tickText(tick), { "text-anchor": anchor, "font-size": 11, class: "pv-soft" }))
  }
  renew(svg, drawn)
}
