// The charts that follow the λ slider are plain SVG: redrawing them through Plotly takes about eight times as long.

import { number } from "./numbers.js"

export const INK = "var(--st-text-color)"
export const MUTED = "#8793A5"
export const SHADE = "rgba(135,147,165,0.18)"

export function shape(tag, attributes, children = []) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value)
  made.append(...children)
  return made
}

export const label = (x, y, text, attributes = {}) => shape("text", { x, y, ...attributes }, [text])

/** Estimates a label's width. Measuring it would make the browser lay the page out again. */
export const textWidth = (text, size = 14) => 0.47 * size * text.length

export const rule = (x1, y1, x2, y2, stroke = "var(--line)", attributes = {}) =>
  shape("line", { x1, y1, x2, y2, stroke, ...attributes })

/** Returns a line through the finite points. On a log axis this skips negative values. */
export function path(xs, ys, stroke, width, dash = "none") {
  const points = xs.map((x, index) => [x, ys[index]]).filter(([, y]) => Number.isFinite(y))
  const style = { fill: "none", stroke, "stroke-width": width, "stroke-dasharray": dash, "stroke-linejoin": "round" }
  return shape("polyline", { points: points.join(" "), ...style })
}

export const linear = (low, high, from, to) => (value) => from + ((value - low) / (high - low)) * (to - from)

export function logarithmic(low, high, from, to) {
  const place = linear(Math.log10(low), Math.log10(high), from, to)
  return (value) => place(Math.log10(value))
}

/** Returns the least of `steps`, times a power of ten, that is at least `value`. */
export function roundUp(value, steps) {
  const decade = 10 ** Math.floor(Math.log10(value))
  return decade * (steps.find((step) => step * decade >= value) ?? 10)
}

/** Returns round values from `low` to `high`, for an axis with room for about `most` labels. */
export function linearTicks(low, high, most) {
  const least = (high - low) / Math.max(most, 2)
  const stride = [1, 2, 5, 10].map((step) => step * 10 ** Math.floor(Math.log10(least))).find((step) => step >= least)
  const first = Math.ceil(low / stride)
  return Array.from({ length: Math.floor(high / stride) - first + 1 || 0 }, (_, index) => (first + index) * stride)
}

/** Returns round values from `low` to `high`, for a log axis with room for about `most` labels. */
export function logTicks(low, high, most) {
  const decades = Math.log10(high / low)
  const steps = decades * 3 <= most ? [1, 2, 5] : [1]
  const ticks = []
  for (let decade = Math.floor(Math.log10(low)); 10 ** decade <= high; decade += Math.ceil(decades / most) || 1) {
    ticks.push(...steps.map((step) => step * 10 ** decade))
  }
  return ticks.filter((tick) => tick >= low * 0.999 && tick <= high * 1.001)
}

export const tickText = (value) => number(value, 2, 1e-3)
