// The lab's screen. The server says which model is shown; this module chooses the bound and the picture, and draws.

import { ADDRESS_MS, writeQuery } from "../util/address.js"
import { setText, tabs, update } from "../util/dom.js"
import { offerSvg } from "../util/export.js"
import { drawBar } from "./bar.js"
import { drawButtons, drawPlayer, saveSamples } from "./buttons.js"
import { drawControls } from "./controls.js"
import { detailBoxes, drawDetails, opensDetails, writeDetails } from "./details.js"
import { Exploration } from "./exploration.js"
import { Glossary, giveMeaning } from "./glossary.js"
import { Connection } from "./connection.js"
import { describe } from "./paper.js"
import { Playback } from "./playback.js"
import { Scene } from "./scene.js"
import { drawAdvice } from "./standing.js"
import { drawHistories, historyBoxes, remarksOn, writeTerms } from "./terms.js"
import { Tour } from "./tour.js"
import { drawSentence, drawTitle, swapNote } from "./words.js"

export class Panel {
  /** `Source` is the class that answers the panel's requests: the server's `Connection`, or `StoredRuns` on a static page. */
  constructor(root, { base, page, link, secret, glossary }, Source = Connection) {
    const parts = [...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part])
    Object.assign(this, { root, base, page, part: Object.fromEntries(parts), view: {} })
    this.glossary = new Glossary(root, this.part.tip, glossary)
    this.tour = new Tour(this)
    this.part.details.open = opensDetails(link)
    this.replay = page === "start" && Object.keys(link).every((key) => ["hide", "details"].includes(key)) && !matchMedia("(prefers-reduced-motion)").matches
    this.scene = new Scene(this.part.scene, this.glossary)
    const greeting = () => {
      Object.assign(this, { number: null, warmed: false })
      return { page, secret, link: this.source ? this.link() : link }
    }
    this.line = new Source(base, greeting, (news) => this.onNews(news))
    this.listen()
    this.introduce()
  }

  introduce() {
    const { root, part, line, glossary } = this
    root.classList.toggle("pv-front", this.page === "start")
    part.toNetwork.href = `${line.addressOf("gan")}?run=example-wgan-ring`
    part.toVae.href = line.addressOf("vae")
    giveMeaning(part.toNetwork, glossary.meanings.GAN)
    giveMeaning(part.toVae, glossary.meanings.VAE)
    for (const node of root.querySelectorAll("[data-explained]")) glossary.write(node, node.textContent)
    giveMeaning(part.step, "How far training has come. A network first learns its prior, and then its posterior.")
  }

  listen() {
    const { root, part, line } = this
    const onPress = (button, act) => (button.onclick = () => button.ariaDisabled === "true" || act())
    const press = (name, more) => line.send({ press: name, run: line.state.shown.run, ...more })
    // The last run's player stays on the screen until the next model has loaded, and must do nothing meanwhile.
    const play = (changesTo) => () => this.source.feed && this.source.set(changesTo(this.source))
    for (const name of ["reset", "back"]) onPress(part[name], () => press(name))
    part.train.onclick = () => press("train") // The server decides, since a refused box may just have been corrected.
    // Ignore the second click of a double click, by which time Stop has become Resume.
    part.stop.onclick = ({ detail }) => detail > 1 || part.stop.ariaDisabled === "true" || press(part.stop.dataset.press)
    onPress(part.retrain, () => this.source.feed && press("retrain", { lam: this.source.feed.head.lams[this.source.lam] }))
    onPress(part.samples, async () => {
      const fault = await saveSamples(part.samples, this.base, line.state.shown, this.source.earlierFrame)
      if (fault) line.state.faults = [fault]
      this.redraw()
    })
    part.run.onchange = () => line.send({ open: part.run.value })
    // Refresh the menus when one gets the focus, since other tabs may have added runs and data.
    root.addEventListener("focusin", ({ target }) => target.matches("select") && line.send({ look: true }))
    onPress(part.play, play(({ playing, atEnd, position }) => ({ playing: !playing, position: atEnd ? 0 : position })))
    part.frame.oninput = play(({ last }) => ({ playing: false, position: Math.min(+part.frame.value, last) }))
    part.lam.oninput = play(() => ({ lam: +part.lam.value }))
    onPress(part.toLaunch, play(({ feed }) => ({ lam: feed.head.launchLam })))
    onPress(part.toBest, play(() => ({ lam: this.best })))
    part.across.onchange = part.up.onchange = () => {
      this.view.axes = part.across.value && `${part.across.value},${part.up.value}`
      line.send({ axes: this.view.axes })
    }
    root.addEventListener("toggle", () => this.redraw(), true)
    // The fold-outs are at the foot of their columns, and would open out of sight.
    for (const fold of root.querySelectorAll("details")) {
      fold.firstElementChild.onclick = () => {
        this.unfolded = fold
        this.redraw() // The toggle event may come only after the open fold has been painted.
      }
    }
    this.onVisibility = () => line.send({ visible: !document.hidden })
    document.addEventListener("visibilitychange", this.onVisibility)
    if (document.hidden) this.onVisibility()
    this.resizes = new ResizeObserver(() => this.redraw())
    this.resizes.observe(root)
    this.resizes.observe(part.terms)
  }

  set(name, text) {
    const { label } = this.line.state.controls.find((control) => control.name === name)
    this.lastMove = [label, performance.now()]
    this.source.moved?.(...this.lastMove)
    this.line.send({ set: { [name]: text } })
  }

  onNews(news) {
    const { state } = this.line
    if (state.shown && !state.offline && state.shown.number !== this.number && (news.shown || this.number !== null)) this.show(state)
    if (this.source instanceof Playback) {
      this.source.follow(state.shown.delta, this.view.axes ?? "")
      if (news.lastBounds) this.source.patch(news.lastBounds)
    } else if (news.terms) this.source.record(news.terms)
    this.owesDrawn ||= Boolean(news.picture)
    this.redraw()
  }

  /** Switches to another model, and keeps the chosen bound and picture if that model has them. */
  show({ shown, view, link }) {
    const data = `${link.dataset} ${link.data} ${link.ambient_dim}`
    if (!this.source) this.view = { bound: view.bound, scene: view.scene, axes: view.axes }
    else if (data !== this.data) this.view.axes = ""
    if (this.source && (this.view.axes ?? "") !== (view.axes ?? "")) this.line.send({ axes: this.view.axes ?? "" })
    if (view.bound_lam) this.part.againstLam.open = true
    this.source?.close()
    const onChange = () => this.redraw()
    const options = { replay: this.replay, speed: () => this.part.speed.value, onChange }
    this.source = shown.run ? new Playback(this.line, shown.run, view, options) : new Exploration(this.line, shown.number, onChange)
    if (!shown.run && this.lastMove) this.source.moved(...this.lastMove)
    Object.assign(this, { number: shown.number, data, replay: false, refused: null, lastMove: null })
    this.writeAddress()
  }

  link() {
    const view = Object.entries({ ...this.source.link(), ...this.view }).filter(([, value]) => value)
    const { details: _, ...link } = { ...this.line.state.link, ...Object.fromEntries(view) }
    const { open } = this.part.details
    return open === opensDetails(link) ? link : { ...link, details: String(open) }
  }

  writeAddress() {
    clearTimeout(this.addressing)
    this.addressing = null
    if (this.line.isAt(this.page)) writeQuery(this.link())
  }

  choose(view) {
    Object.assign(this.view, view)
    this.redraw()
  }

  redraw() {
    if (this.source) this.addressing ??= setTimeout(() => this.writeAddress(), ADDRESS_MS)
    this.drawing ??= requestAnimationFrame(() => {
      this.drawing = null
      if (!this.root.clientWidth) return
      this.render()
      if (this.owesDrawn) this.line.drawn()
      this.owesDrawn = false
    })
  }

  render() {
    const { root, part, line, source } = this
    const { state } = line
    if (!source) return this.glossary.write(part.claim, state.busy || state.faults?.[0] || (state.offline ? "Cannot reach the server; trying again." : "Loading…"))
    drawControls(part, state.controls, (name) => line.lags(name), (name, text) => this.set(name, text))
    drawButtons(part, state, source)
    for (const control of root.querySelectorAll("[data-control]")) {
      control.classList.toggle("pv-removed", control.dataset.control.split(" ").some((name) => state.hidden.includes(name)))
    }
    if (!source.ready) return // The previous model stays visible until this one has loaded.

    const model = { ...source.model(), exploring: !state.shown.run, detailed: part.details.open }
    const { head, bounds } = model
    const known = (id) => head?.bounds.find((each) => each.id === id && bounds?.[id])
    const bound = known(this.view.bound) ?? known(head?.opensOn)
    model.onPaper = (kind) => () => describe(kind, this, bound, model)
    update(root.dataset, { state: model.state, exploring: model.exploring, detailed: model.detailed, bounds: bound ? "yes" : "no" })
    drawTitle(part, this.glossary, state.shown, model.detailed)
    setText(part.state, state.offline ? "Cannot reach the server; trying again" : state.busy || model.stateText)
    drawSentence(part, this.glossary, bound, model)
    if (!model.keepsPicture) drawAdvice(part, this.glossary, model)
    if (!head) return this.scene.erase()
    if (!model.exploring) drawPlayer(part, source, model.picture)
    const scene = this.offerScenes(bound, model)
    if (bound) this.describeBound(bound, model)
    this.tour.draw(bound, model)

    // Read all sizes after writing the text and before drawing, so that the browser lays the page out only once.
    const room = (box) => (box === part.scene ? box : box.firstChild).getBoundingClientRect()
    const boxes = bound ? [part.bar.parentNode, ...historyBoxes(part.terms), ...detailBoxes(part, model)] : []
    const sizes = new Map([part.scene, ...boxes].map((box) => [box, room(box)]))
    const { color: ink, backgroundColor: paper } = getComputedStyle(part.scene.parentNode)
    if (bound) this.drawBound(bound, model, (box) => sizes.get(box))
    if (!model.keepsPicture) this.scene.draw({ key: model.key, scene, picture: model.picture, size: sizes.get(part.scene), ink, paper, onPaper: model.onPaper })
    this.glossary.tidy()
    if (this.unfolded?.open) this.unfolded.scrollIntoView({ block: "nearest" })
    this.unfolded = null

    if (!this.warmed) line.send({ warm: true })
    this.warmed = true
  }

  /** Returns the scene to draw: the chosen one, or the one that explains the term under the pointer. */
  offerScenes(bound, model) {
    const { part, pointed } = this
    const { head, scenes } = model
    const named = (name) => scenes.find((scene) => scene.name === name)
    const chosen = named(this.view.scene) ?? scenes[0]
    const source = Object.keys(pointed?.pictures ?? {}).find(named)
    const scene = named(source) ?? chosen
    tabs(part.scenes, scenes.filter((each) => !each.extra || each === chosen), chosen, ({ name }) => this.choose({ scene: name }))
    this.glossary.write(part.about, chosen.about ?? "")
    const caption = pointed && bound ? [pointed.pictures[source] ?? pointed.meaning, ...remarksOn(pointed, bound, model)] : []
    update(part.caption, { hidden: !caption.length, textContent: caption.join(" ") })
    if (pointed) part.caption.style.setProperty("--colour", pointed?.colour)

    part.axes.hidden = head.columns.length <= 2 || Boolean(chosen.ownAxes)
    if (part.axes.drawn !== head.columns.join()) {
      part.axes.drawn = head.columns.join()
      const options = () => head.columns.map((name, index) => new Option(name, index))
      part.across.replaceChildren(new Option("principal components", ""), ...options())
      part.up.replaceChildren(...options())
    }
    const [across, up] = this.view.axes ? this.view.axes.split(",") : ["", "1"]
    update(part.across, { value: across })
    update(part.up, { value: up, hidden: !across })
    return scene
  }

  describeBound(bound, model) {
    const { part, glossary } = this
    const { bounds, exploring } = model
    writeTerms(part.terms, glossary, bound, model, (term) => {
      this.pointed = term
      this.redraw()
    })
    setText(part.historyName, exploring ? "as you explore" : "during training")
    const { swap } = bound
    update(part.swap, { hidden: !bounds[swap?.bound], textContent: swap ? `⇄ ${swap.text}` : "" })
    glossary.write(part.swapNote, swapNote(bound, model))
    part.swap.onclick = () => {
      const scene = this.line.state.hidden.includes("scene") ? this.view.scene : model.scenes.find(({ name }) => name === swap.scene)?.name
      this.choose({ bound: swap.bound, scene })
    }
    this.best = bounds[bound.id].best
    writeDetails(this, bound, model)
  }

  drawBound(bound, model, sizeOf) {
    const { part } = this
    drawHistories(part.terms, sizeOf, bound, model)
    drawBar(part.bar, sizeOf(part.bar.parentNode), bound, model)
    const key = bound.parts.map(({ plain, label, colour }) => ({ label: label ? `${plain} (${label})` : plain, colour }))
    offerSvg(part.bar, `${bound.id}-terms`, () => ({ ...model.onPaper("terms")(), key }))
    drawDetails(part, sizeOf, bound, model)
  }

  close() {
    this.line.close()
    this.source?.close()
    this.glossary.close()
    this.resizes.disconnect()
    document.removeEventListener("visibilitychange", this.onVisibility)
    clearTimeout(this.addressing)
    cancelAnimationFrame(this.drawing)
  }
}

/** Creates or redraws the panel. Streamlit calls this again for a new theme, and after clearing the address. */
export function attach(component) {
  const root = component.parentElement.querySelector(".pv")
  if (!root) return undefined
  root.panel ??= new Panel(root, component.data)
  root.panel.redraw()
  // Streamlit also runs this clean-up for an outdated call, so close the panel only if it has left the page.
  return () => setTimeout(() => root.isConnected || root.panel.close())
}
