// What the panel says about the chosen bound. Every number and claim comes from the server.

import { element, setText, update } from "../util/dom.js"
import { atLam, number } from "../util/numbers.js"

export function drawSentence(part, bound, { head, bounds, lam, excuse }) {
  const now = bounds?.[bound?.id]
  part.status.hidden = !now?.claim
  if (!now?.claim) {
    setText(part.status, "")
    return part.sentence.replaceChildren(excuse)
  }
  const [before, after] = now.claim.split(/\{total\}(.*)/s) // A column's name may hold the marker too.
  const total = element("b", "", [atLam(now.totalText, lam)])
  const units = head.units && ` (${head.units})`
  const verdict = element("span", "pv-verdict", [atLam(now.verdict, lam)])
  part.sentence.replaceChildren(before, total, units, after, " ", verdict)
  update(part.status.dataset, { status: now.status, vacuous: atLam(now.vacuous, lam) })
  setText(part.status, atLam(now.vacuous, lam) ? `${now.status}, vacuous` : now.status)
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

/** Says that explored numbers are rough. The matching cost U uses only a few rows here, so it differs from a run's. */
export function drawRoughness(part, bound) {
  const rough = bound.symbols.includes("U") ? "U is rough here, and a run's is usually lower." : "Quick estimates; nothing is stored."
  setText(part.roughness, `${rough} Train to certify.`)
}

export function drawAssumptions(part, bound, { head, assumptions: { [bound.id]: assumptions } }) {
  if (part.assumptions.drawn === assumptions) return
  part.assumptions.drawn = assumptions
  const count = (state) => assumptions.filter((assumption) => assumption.state === state).length
  const notes = head.notes.length ? ` · ${head.notes.length} ${head.notes.length > 1 ? "notes" : "note"} on how your file was read` : ""
  const violated = count("violated") ? `, ${count("violated")} violated` : ""
  setText(part.summary, `Assumptions: ${count("checked")} checked, ${count("declared")} taken on trust${violated}${notes}`)
  const lines = [...assumptions, ...head.notes.map((text) => ({ state: "your file", text }))]
  part.assumptions.replaceChildren(...lines.map(({ state, text }) => element("li", "", [element("b", "", [state]), text])))
}

/** Draws the λ slider, whose stops are the grid that the run fixed before training. */
export function drawLamSlider(part, bound, { head, bounds, lam }) {
  const { best } = bounds[bound.id]
  const scaled = head.lamScale === 1 ? "" : `, λ′ = ${number(head.lams[lam] * head.lamScale)}`
  setText(part.lamValue, bound.hasLam ? `λ in the bound: ${number(head.lams[lam], 5)}${scaled}` : "This bound has no λ.")
  Object.assign(part.lam, { max: head.lams.length - 1, value: lam, ariaValueText: part.lamValue.textContent, disabled: !bound.hasLam })
  part.toLaunch.ariaDisabled = part.retrain.ariaDisabled = !bound.hasLam || lam === head.launchLam
  part.toBest.ariaDisabled = best === null || best === lam
}

export function calculatorLink(line, bound, { inputs = {} }, index, lam) {
  const typed = Object.entries(inputs).map(([name, values]) => [name, atLam(values, index)])
  const query = new URLSearchParams([["bound", bound.id], ...(bound.hasLam ? [["lam", lam]] : []), ...typed])
  return `${line.addressOf("calculator")}?${query}`
}

/** Returns the link to a bound's proof, at the λ and the frame in `view`. */
export function proofLink(line, bound, view) {
  const { run, delta } = line.state.shown
  const query = Object.entries({ run, bound: bound.id, delta, ...view }).filter(([, value]) => value)
  return `${line.addressOf("proof")}?${new URLSearchParams(query)}`
}
