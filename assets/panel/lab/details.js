// What stands under "Details": the exact claim, the intervals, the other bounds, the λ curve and the assumptions.

import { element, setText, tabs, update, whyNot } from "../util/dom.js"
import { offerSvg } from "../util/export.js"
import { atLam, number } from "../util/numbers.js"
import { drawCurve } from "./curve.js"
import { drawLadder } from "./ladder.js"
import { drawStanding } from "./standing.js"

/** Returns whether a link opens the details. A link that chooses a bound or its λ does, unless it says otherwise. */
export function opensDetails({ details, bound, bound_lam, hide = "" }) {
  if (["true", "false"].includes(details)) return details === "true"
  return Boolean(bound || bound_lam) && !hide.split(",").some((name) => name.trim() === "details")
}

/** Writes the texts that are in sight, and keeps the links to the proof and the calculator current. */
export function writeDetails(panel, bound, model) {
  const { part, line, glossary } = panel
  const { head, bounds, lam, exploring } = model
  const lamValue = exploring ? line.state.terms.lam : head.lams[lam] * head.lamScale
  setText(part.boundName, bound.name)
  setText(part.fileNotes, head.notes.length ? `, ${notesOnFile(head)}` : "")
  part.calculator.href = calculatorLink(line, bound, bounds[bound.id], lam, lamValue)
  const proved = [bound, ...head.bounds].find(({ id, hasProof }) => hasProof && bounds[id])
  part.proof.hidden = exploring || !proved
  if (!part.proof.hidden) update(part.proof, { href: proofLink(line, proved, panel.source.link()), title: proved.name })
  if (!exploring) drawLamSlider(part, bound, model) // Even if folded away: a key may come before the fold is drawn.
  if (!model.detailed) return

  const { claim, totalText, verdict } = bounds[bound.id]
  glossary.write(part.exactClaim, claim ? `${bound.name}: ${claim.replace("{total}", atLam(totalText, lam))} ${atLam(verdict, lam)}` : "")
  const scaled = bound.symbols.includes("λ′")
  update(part.scaledLam, { hidden: !scaled, textContent: scaled ? `The critic's K is not 1, so the terms use λ′ = Kλ = ${number(lamValue, 5)}.` : "" })
  if (!model.keepsPicture) drawStanding(part, glossary, bound, model)
  drawAssumptions(part, glossary, bound, model)
  glossary.listSymbols(part.symbols, bound.symbols)
  tabs(part.bounds, head.bounds, bound, (to) => {
    panel.refused = to.unmet ? to : null
    panel.choose(to.unmet ? {} : { bound: to.id })
  })
  update(part.unmet, { hidden: !panel.refused, textContent: panel.refused ? whyNot(panel.refused) : "" })
}

const isInSight = (fold) => !fold.closest("details:not([open])")

/** Returns the boxes of the charts that are not folded away. */
export const detailBoxes = (part, { exploring }) => [part.ladder, ...(exploring ? [] : [part.curve])].filter(isInSight).map((svg) => svg.parentNode)

export function drawDetails(part, sizeOf, bound, model) {
  const { head, bounds, lam } = model
  const [ladder, curve] = [part.ladder, part.curve].map((svg) => sizeOf(svg.parentNode))
  if (ladder?.width) {
    drawLadder(part.ladder, ladder, head.bounds.filter((each) => each.ladder === bound.ladder && bounds[each.id]), bound, model)
    offerSvg(part.ladder, `${bound.id}-ladder`, model.onPaper("ladder"))
  }
  if (curve?.width) {
    drawCurve(part.curve, curve, { head, bound, frame: model.picture, lam })
    offerSvg(part.curve, `${bound.id}-against-lambda`, model.onPaper("lam"))
  }
}

const notesOnFile = ({ notes }) => `${notes.length} ${notes.length > 1 ? "notes" : "note"} on how your file was read`

function drawAssumptions(part, glossary, bound, { head, assumptions: { [bound.id]: assumptions } }) {
  if (part.assumptions.drawn === assumptions) return
  part.assumptions.drawn = assumptions
  const count = (state) => assumptions.filter((assumption) => assumption.state === state).length
  const notes = head.notes.length ? ` · ${notesOnFile(head)}` : ""
  const violated = count("violated") ? `, ${count("violated")} violated` : ""
  setText(part.summary, `Assumptions: ${count("checked")} checked, ${count("declared")} taken on trust${violated}${notes}`)
  const lines = [...assumptions.map(({ state, text }) => [state, glossary.marked(text)]), ...head.notes.map((text) => ["your file", [text]])]
  part.assumptions.replaceChildren(...lines.map(([state, nodes]) => element("li", "", [element("b", "", [state]), ...nodes])))
}

/** Draws the λ slider, whose stops are the grid that the run fixed before training. */
function drawLamSlider(part, bound, { head, bounds, lam }) {
  const { best } = bounds[bound.id]
  const scaled = head.lamScale === 1 ? "" : `, λ′ = ${number(head.lams[lam] * head.lamScale)}`
  setText(part.lamValue, bound.hasLam ? `λ in the bound: ${number(head.lams[lam], 5)}${scaled}` : "This bound has no λ.")
  Object.assign(part.lam, { max: head.lams.length - 1, value: lam, ariaValueText: part.lamValue.textContent, disabled: !bound.hasLam })
  part.toLaunch.ariaDisabled = part.retrain.ariaDisabled = !bound.hasLam || lam === head.launchLam
  part.toBest.ariaDisabled = best === null || best === lam
}

function calculatorLink(line, bound, { inputs = {} }, index, lam) {
  const typed = Object.entries(inputs).map(([name, values]) => [name, atLam(values, index)])
  const query = new URLSearchParams([["bound", bound.id], ...(bound.hasLam ? [["lam", lam]] : []), ...typed])
  return `${line.addressOf("calculator")}?${query}`
}

/** Returns the link to a bound's proof, at the λ and the frame in `view`. */
function proofLink(line, bound, view) {
  const { run, delta } = line.state.shown
  const query = Object.entries({ run, bound: bound.id, delta, ...view }).filter(([, value]) => value)
  return `${line.addressOf("proof")}?${new URLSearchParams(query)}`
}
