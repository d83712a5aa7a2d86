// What the first screen says about the chosen bound. Every number and claim comes from the server.

import { setText, update } from "../util/dom.js"
import { atLam } from "../util/numbers.js"
import { giveMeaning } from "./glossary.js"

export function drawSentence(part, glossary, bound, { head, bounds, lam, excuse }) {
  const now = bounds?.[bound?.id]
  const { sentence, note = "", ifVacuous } = now?.headline ?? {}
  const vacuous = Boolean(sentence) && now.status !== "invalid" && atLam(now.vacuous, lam)
  const [before, after = ""] = sentence?.split(/\{total\}(.*)/s) ?? [excuse] // A column's name may hold the marker too.
  glossary.write(part.claim, before)
  setText(part.total, sentence ? atLam(now.totalText, lam) : "")
  setText(part.claimEnd, `${sentence && head.units ? ` (${head.units})` : ""}${after}`)
  glossary.write(part.worth, vacuous ? ifVacuous : note)
  const status = sentence ? now.status : ""
  update(part.status, { hidden: !sentence, textContent: vacuous ? `${status}, vacuous` : status })
  for (const { dataset } of [part.status, part.headline]) update(dataset, { status, vacuous })
  if (sentence) giveMeaning(part.status, [status, ...(vacuous ? ["vacuous"] : [])].map((word) => glossary.meanings[word]).join(" "))
}

/** Returns the note by the button that swaps bounds. If one term alone reaches the ceiling, the note says why.
 * There is always some note, so that the button does not move from under the pointer. */
export function swapNote({ id, swap }, { bounds, lam }) {
  const [excess, { terms, ceiling }, twin] = [swap?.excess, bounds[id], bounds[swap?.bound]]
  if (!twin) return ""
  // Terms arrive rounded, and with Kφ·Kθ = 1 this one is the ceiling itself.
  if (!excess || !twin.claim || atLam(terms[excess.term], lam) < 0.9999 * ceiling) return swap.note
  if (twin.status === "invalid" || atLam(twin.vacuous, lam)) return `${excess.why} ${excess.otherwise}`
  const total = `${twin.status === "certified" ? "" : "about "}${atLam(twin.totalText, lam)}`
  return `${excess.why} ${excess.cure.replace("{total}", total)}`
}

/** Draws the model's name. Its settings stand by the sliders already, so only the details repeat them. */
export function drawTitle(part, glossary, { tag, title }, detailed) {
  update(part.tag, { textContent: tag })
  update(part.tag.dataset, { tag })
  update(part.title, { title })
  glossary.write(part.title, detailed ? title : title.replace(/ · n = [\d,]+ · λ = .*/s, ""))
}
