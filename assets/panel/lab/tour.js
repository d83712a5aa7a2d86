// "Show me around": a card under the picture that points at one part of the screen after another.

import { setText, update } from "../util/dom.js"
import { atLam } from "../util/numbers.js"
import { alignedWith, partValue } from "./terms.js"
import { BOUND_LAM_STEP, STEPS } from "./tour-steps.js"

const LEAST_CHANGE = 0.02 // As a share of the total. The tour does not mention a part that moved less.

const onSlider = ({ drag, ...step }) =>
  drag ? { ...step, drag, control: drag, side: "left", at: `[data-control=${drag}]`, slider: `[data-control=${drag}] [type=range]` } : step

export class Tour {
  constructor(panel) {
    const { part, root } = panel
    Object.assign(this, { panel, steps: [], index: null })
    part.startTour.onclick = () => this.start()
    part.tourNext.onclick = () => this.go(this.index + 1)
    part.tourBack.onclick = () => this.index && this.go(this.index - 1)
    part.tourEnd.onclick = () => this.go(null)
    root.addEventListener("keydown", ({ key }) => key === "Escape" && this.step && this.go(null))
    // The slider is far from the card in the order of the Tab key, so Enter goes on from there.
    root.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !this.step?.slider || !event.target.matches(this.step.slider)) return
      event.preventDefault()
      this.go(this.index + 1)
    })
  }

  get step() {
    return this.steps[this.index]
  }

  /** Returns the steps that suit the model on show, or none if a link has hidden what one of them points at. */
  stepsFor(bound, { scenes, exploring }) {
    const { state } = this.panel.line
    const removed = (state.link.hide ?? "").split(",")
    const slides = (name) => removed.includes(name) || state.controls.some((control) => control.name === name && control.stops?.length > 1)
    const trains = removed.includes("train") || !state.hidden.includes("train")
    const suits = ({ drag, scene, needs, control }) =>
      (!drag || slides(drag)) && (!scene || scenes.some(({ name }) => name === scene)) && (control !== "train" || trains) && (needs?.({ bound, trains }) ?? true)
    const steps = STEPS.map(onSlider).filter(suits)
    if (bound.hasLam && !exploring && !slides("lam")) steps.splice(steps.findIndex(({ control }) => control), 0, BOUND_LAM_STEP)
    return removed.some((name) => name === "tour" || steps.some(({ control }) => control === name)) ? [] : steps
  }

  start() {
    const { source } = this.panel
    this.steps = this.offered
    if (source.playing && !source.feed.about.active) source.set({ playing: false, position: source.last })
    this.go(0)
  }

  /** Goes to a step, or with null ends the tour. Going on to another slider puts the last one back. */
  go(index) {
    const { panel, steps, step: last } = this
    const step = steps[index]
    if (step && last?.control !== step.control) {
      this.putBack?.()
      this.putBack = null
    }
    if (!step) this.putBack = null
    Object.assign(this, { index: step ? index : null, before: null, moved: false, arriving: true })
    const slider = step?.slider && panel.root.querySelector(step.slider)
    if (slider) {
      this.putBack ??= this.undoing(step)
      const listening = new AbortController()
      slider.addEventListener("input", () => (this.moved = true), listening)
      this.listening?.abort()
      this.listening = listening
    }
    if (step?.scene && !panel.line.state.hidden.includes("scene")) panel.view.scene = ""
    panel.redraw()
  }

  /** Returns a function that gives the step's setting its present value again. */
  undoing({ drag }) {
    const { panel } = this
    const { link, controls } = panel.line.state
    const [text, lam] = [link[drag] ?? controls.find(({ name }) => name === drag)?.text, panel.source.lam]
    return () => {
      const now = panel.line.state.link[drag] ?? panel.line.state.controls.find(({ name }) => name === drag)?.text
      if (!drag) panel.source.set?.({ lam })
      else if (now !== undefined && now !== text) panel.set(drag, text)
    }
  }

  draw(bound, model) {
    const { part, root, glossary } = this.panel
    this.offered = bound ? this.stepsFor(bound, model) : []
    const { step, steps, index } = this
    update(part.startTour, { hidden: !this.offered.length })
    update(part.tour, { hidden: !step })
    update(root.dataset, { touring: Boolean(step) })
    const target = step && root.querySelector(step.at)
    if (target !== this.target) this.target?.classList.remove("pv-pointed")
    this.target = target
    target?.classList.add("pv-pointed")
    const slider = step?.slider && root.querySelector(step.slider)
    if (step) {
      update(part.tour.dataset, { side: step.side, moved: this.moved })
      setText(part.tourCount, `${index + 1} of ${steps.length}`)
      setText(part.tourTitle, step.title)
      update(part.tourBack, { ariaDisabled: !index })
      setText(part.tourNext, index === steps.length - 1 ? "Done" : "Next")
      const [change, why] = (slider && bound && this.outcome(slider, bound, model)) || ["", step.text]
      glossary.write(part.tourText, why)
      setText(part.tourChange, change)
    }
    if (!this.arriving) return
    this.arriving = false
    target?.scrollIntoView({ block: "nearest" })
    ;(step ? (slider ?? part.tourNext) : part.startTour).focus({ preventScroll: Boolean(step) })
  }

  /** Returns what the user's drag did to the numbers on show, and why. Until the drag, remembers those numbers. */
  outcome(slider, bound, { bounds, lam }) {
    const at = bounds[bound.id]
    if (!at.totalText) return this.moved && ["", "The model is starting."]
    const values = Object.fromEntries([...bound.parts, { name: "total" }].map(({ name }) => [name, partValue(at, name, lam)]))
    const now = { position: +slider.value, totalText: atLam(at.totalText, lam), values }
    if (!this.moved || !this.before) this.before = now // A drag may begin while the model is still starting.
    const { before } = this
    if (before.position === now.position) return null
    const least = LEAST_CHANGE * Math.min(before.values.total, values.total)
    const changes = bound.parts.filter(({ name }) => Math.abs(values[name] - before.values[name]) > least).map(({ name, plain }) => {
      const way = values[name] > before.values[name] ? "rose" : "fell"
      return `${plain} ${way} to ${alignedWith(now.totalText, values[name])}.`
    })
    return [[...changes, `The sum went from ${before.totalText} to ${now.totalText}.`].join(" "), now.position > before.position ? this.step.up : this.step.down]
  }
}
