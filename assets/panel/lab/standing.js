// How good the model is: its distance from the data and simple baselines under the picture, and advice by the sliders.

import { element, renew, update } from "../util/dom.js"
import { number } from "../util/numbers.js"

export function drawStanding(part, { standing, exploring, state }) {
  const { interval, yardsticks, advice = [] } = standing ?? {}
  const toCome = exploring ? "A run also bounds the distance from the data on both sides." : "The last frame bounds the distance on both sides."
  update(part.standing, { hidden: !yardsticks || state === "failed" })
  update(part.interval, { textContent: interval ? `Samples to data: ${interval.sentence}` : standing?.hasInterval ? toCome : "", className: interval ? "" : "pv-note" })
  update(part.yardsticks, { title: yardsticks?.about ?? "" })
  if (yardsticks) {
    const entries = yardsticks.ranked.map(({ name, value, isModel }) =>
      element("span", isModel ? (yardsticks.wins ? "pv-wins" : "pv-loses") : "", [name, element("b", "", [number(value, 3)])]),
    )
    renew(part.yardsticks, [element("small", "", ["Distance U to the data, estimated"]), ...entries])
  }
  renew(part.advice, advice.map((text) => element("p", "", [text])))
}
