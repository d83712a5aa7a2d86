// The lab's buttons, its menu of runs and its player. Buttons use aria-disabled, so that they keep the focus.

import { element, fillOptions, setText, update } from "../util/dom.js"
import { save } from "../util/export.js"

export function drawButtons(part, { shown, runs, faults, controls }, { feed: { about = {} } = {}, earlierFrame }) {
  update(part.train, { ariaDisabled: controls.some(({ refused }) => refused) })
  const resumes = shown.owned && about.resumable
  update(part.stop.dataset, { press: resumes ? "resume" : "stop" })
  update(part.stop, { textContent: resumes ? "Resume" : "Stop", ariaDisabled: !(resumes || (shown.owned && about.active)) })
  update(part.samples, { ariaDisabled: !about.hasSamples || Boolean(part.samples.ariaBusy), title: earlierFrame ? shown.earlierSamples : shown.samples })
  update(part.back, { hidden: !shown.back, textContent: shown.back ? `↩ ${shown.back}` : "", title: shown.from ?? "" })

  fillOptions(part.run, shown.run ? runs.labels : { "": "None: you are exploring", ...runs.labels })
  update(part.run, { value: shown.run ?? "" })
  setText(part.damaged, runs.damaged.join(" "))
  if (part.faults.drawn !== faults) {
    part.faults.drawn = faults
    part.faults.replaceChildren(...faults.map((fault) => Object.assign(element("p", "", [fault]), { role: "alert" })))
  }
}

export function drawPlayer(part, { feed: { head, about }, playing, atEnd, last, position }, frame) {
  setText(part.play, playing ? "Pause" : atEnd ? "Replay" : "Play")
  part.frame.max = about.active ? head.plannedFrames - 1 : last
  part.frame.value = position
  setText(part.step, frame ? `${head.priorSteps ? frame.stage : "step"} ${frame.step.toLocaleString("en")} / ${head.steps.toLocaleString("en")}` : "")
  part.frame.ariaValueText = part.step.textContent
}

/** Downloads the samples of a run's final model, or those stored with an `earlier` frame. Returns an error message if that fails. */
export async function saveSamples(button, base, { run, file }, earlier) {
  const [query, name] = earlier ? [`?frame=${earlier.index}`, file.replace(run, `${run}-step-${earlier.step}`)] : ["", file]
  button.ariaBusy = button.ariaDisabled = true
  try {
    const reply = await fetch(`${base}/runs/${encodeURIComponent(run)}/samples${query}`)
    return reply.ok ? save(await reply.blob(), name) : await reply.text()
  } catch {
    return "Cannot reach the server."
  } finally {
    button.ariaBusy = null
  }
}
