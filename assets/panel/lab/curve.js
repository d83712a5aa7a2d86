// The chart of the bound and its terms against λ, with marks at the training λ, the best λ and the slider's λ.

import { atLam, number } from "../util/numbers.js"
import { INK, MUTED, label, logTicks, logarithmic, path, rule, shape, textWidth, tickText } from "../util/svg.js"

const LEFT = 44
const TOP = 24
const STAR = "0,-8 2.3,-2.8 7.6,-2.5 3.5,1.2 4.7,6.5 0,3.7 -4.7,6.5 -3.5,1.2 -7.6,-2.5 -2.3,-2.8"

/** Returns a function that puts a label at the first of several positions where it covers no other label or mark. */
function placer(right, bottom, marks) {
  const taken = marks.map(([x, y]) => ({ x, y, half: 10 }))
  return (text, size, spots) => {
    const half = textWidth(text, size) / 2
    const spot = spots
      .map(([x, y]) => ({ x: Math.min(Math.max(x, LEFT + half), right - half), y, half }))
      .find(({ x, y }) => y >= TOP && y < bottom - 4 && taken.every((other) => Math.abs(other.y - y) > 14 || Math.abs(other.x - x) > half + other.half + 4))
    if (!spot) return []
    taken.push(spot)
    return [label(spot.x, spot.y, text, { class: "pv-halo", "text-anchor": "middle", "font-size": size })]
  }
}

export function drawCurve(svg, { width, height }, { head, bound, frame, lam }) {
  const { lams, launchLam } = head
  const { terms, total, totalText, best, trueRisk, ceiling } = frame.bounds[bound.id]
  const [right, bottom] = [width - 10, height - 20]
  const lowest = Math.min(...total)
  const [low, high] = [Math.min(lowest / 8, Math.max(trueRisk, lowest / 100) / 1.6), Math.max(...total) * 1.8]
  const x = logarithmic(lams[0], lams.at(-1), LEFT, right)
  const y = logarithmic(low, high, bottom, TOP)

  // The training λ pays less allowance than the others, so it is left out of the lines and marked below them.
  const cheaper = terms.allowance?.[launchLam] < 0.7 * terms.allowance?.[launchLam + 1]
  const onLine = [...lams.keys()].filter((index) => index !== launchLam || !terms.allowance)
  const line = (values, colour, thickness) =>
    path(onLine.map((index) => x(lams[index])), onLine.map((index) => y(atLam(values, index))), colour, thickness)
  const mark = (index, tag, attributes) =>
    shape(tag, { transform: `translate(${x(lams[index])} ${y(total[index])})`, stroke: "var(--st-background-color)", ...attributes })
  const traded = bound.terms.filter(({ name }) => new Set(terms[name]).size > 1)
  const levels = [[trueRisk, bound.testLabel, "2 3"], [ceiling, "ceiling", "6 4"]].filter(([level]) => level > low && level < high)

  const ends = [0, lams.length - 1].map((index) => `${atLam(totalText, index)} at λ = ${number(lams[index])}`)
  const least = best === null ? "" : `, and least, ${totalText[best]}, at λ = ${number(lams[best])}`
  svg.ariaLabel = `The bound against λ: ${ends.join(", ")}${least}.`
  const place = placer(right, bottom, bound.hasLam ? [launchLam, best ?? launchLam].map((index) => [x(lams[index]), y(total[index])]) : [])
  // Label each term below its high end. Other lines crowd the allowance there, so label it above its low end.
  const named = ({ name, label: text }) => {
    const [half, falls] = [textWidth(text, 12) / 2, terms[name][0] > terms[name].at(-1)]
    const at = (index, across, down) => [x(lams[index]) + across, y(terms[name][index]) + down]
    const spots = name === "allowance"
      ? [...onLine].reverse().map((index) => at(index, half + 12, -5))
      : [5, 7, 3, 9].map((inwards) => (falls ? at(inwards, -half, 11) : at(lams.length - 6 - inwards, half, 11)))
    return place(text, 12, spots)
  }
  const levelNamed = ([level, text]) => {
    const shares = text === "ceiling" ? [0.42, 0.6, 0.25] : [1, 0, 0.75, 0.25, 0.6]
    // The line for the test rows may run just under the bound, so move its label down, except at the right end.
    const down = (share) => (text === "ceiling" || share === 1 ? 0 : 9)
    return place(text, 13, shares.map((share) => [LEFT + share * (right - LEFT), y(level) + down(share)]))
  }
  const why = width > 420 ? "is the training λ: fixed in advance, it pays less allowance" : "pays less allowance"
  const caption = head.lamWasPicked ? "is the training λ: it was picked by looking" : why

  svg.replaceChildren(
    label(right - 20, 11, cheaper || head.lamWasPicked ? `${best === launchLam ? "★" : "◆"} ${caption}` : "", { "text-anchor": "end" }),
    ...logTicks(lams[0], lams.at(-1), width > 450 ? 6 : 3).flatMap((tick) => [
      rule(x(tick), TOP, x(tick), bottom),
      label(x(tick), bottom + 11, number(tick, 1), { "text-anchor": x(tick) > right - 25 ? "end" : "middle" }),
    ]),
    ...logTicks(low, high, 4).map((tick) => label(LEFT - 5, y(tick), tickText(tick), { "text-anchor": "end" })),
    ...levels.map(([level, , dash]) => path([LEFT, right], [y(level), y(level)], MUTED, 1.5, dash)),
    // A nested svg element clips the lines at the axis.
    shape("svg", { width, height: bottom }, [...traded.map(({ name, colour }) => line(terms[name], colour, 2)), line(total, INK, 3)]),
    ...traded.flatMap(named),
    ...levels.flatMap(levelNamed),
    ...(bound.hasLam ? [mark(lam, "circle", { r: 9, fill: "var(--st-primary-color)" }), mark(launchLam, "polygon", { points: "0,-7 7,0 0,7 -7,0", fill: INK })] : []),
    ...(best === null ? [] : [mark(best, "polygon", { points: STAR, fill: "#F2C200", stroke: "#6B5500" })]),
  )
}
