// How good the model is: its distances from the data and simple baselines among the details, and advice by the sliders.

import { element, renew, update } from "../util/dom.js"
import { number } from "../util/numbers.js"

export function drawStanding(part, glossary, bound, { standing, exploring }) {
  const { interval, kernel, yardsticks } = standing ?? {}
  const toCome = exploring ? "A run also bounds the distance from the data on both sides." : "The last frame bounds the distance on both sides."
  update(part.standing, { hidden: !yardsticks && !interval && !kernel?.interval })
  glossary.write(part.interval, interval ? `Interval: ${interval.sentence}` : standing?.hasInterval ? toCome : "")
  glossary.write(part.whyTwo, interval ? bound.besideInterval : "")
  glossary.write(part.kernel, kernel?.interval?.sentence ?? "")
  update(part.yardsticks, { title: yardsticks?.about ?? "" })
  glossary.write(part.yardsticksName, yardsticks ? "Yardsticks: the distance U to the data, estimated" : "")
  const entries = yardsticks?.ranked.map(({ name, value, isModel }) =>
    element("span", isModel ? (yardsticks.wins ? "pv-wins" : "pv-loses") : "", [name, element("b", "", [number(value, 3)])]),
  )
  renew(part.yardsticks, entries ?? [])
}

export function drawAdvice(part, glossary, { standing }) {
  renew(part.advice, (standing?.advice ?? []).map((text) => element("p", "", glossary.marked(text))))
}
