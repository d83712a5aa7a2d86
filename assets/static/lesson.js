// One lesson, from its question to its answer.

import { element, setText } from "../panel/util/dom.js"
import { Sheet, markup, radios } from "./sheet.js"
import { catalogue } from "./store.js"

const { words, seeds } = catalogue

export class Lesson extends Sheet {
  constructor(number, { page: lesson, pool }, link) {
    super(`learn-${number}`, lesson.controls, pool, link)
    Object.assign(this, { number, lesson })
    this.seed = seeds.find((seed) => String(seed) === link.values.seed)
    this.guess = link.place("guess", lesson.choices.map((_, index) => index + 1))
    const experiments = lesson.experiments.flatMap(({ task, controls, outcome }, index) => [
      markup("pv-prose", task),
      element("div", "pv-card", [
        ...controls.map((name) => this.control(name)),
        this.blocks(`experiment-${index}`, () => outcome[this.state]),
        ...(index === 0 && this.controls.seed && this.shows("seed") ? [this.control("seed")] : []),
      ]),
    ])
    this.parts = [
      Object.assign(element("h2", "", [lesson.question]), { tabIndex: -1 }),
      this.blocks("setting", () => lesson.setting),
      ...(this.shows("guess") ? [element("h3", "", [words.predict]), this.prediction()] : []),
      element("h3", "", [words.try]),
      ...experiments,
      ...(this.shows("answer") ? [element("h3", "", [words.answer]), ...this.answer()] : []),
    ]
  }

  /** A link may hide a control by its name alone, as "lam", or with the lesson's number, as "2.lam". */
  shows(name) {
    return super.shows(name) && super.shows(`${this.number}.${name}`)
  }

  link() {
    return super.link({ lesson: this.number, seed: this.seed }, { guess: this.guess + 1 || undefined })
  }

  prediction() {
    const { prompt, choices } = this.lesson
    const labels = choices.map(({ label }) => markup("", label))
    const group = radios("guess", words.prediction, labels, (index) => {
      this.guess = index
      this.draw()
    })
    if (this.guess !== undefined) group.children[this.guess].firstChild.checked = true
    const feedback = Object.assign(element("div", "pv-prose"), { role: "status" })
    this.drawers.push(() => {
      if (feedback.guess !== this.guess && this.shows("answer")) Object.assign(feedback, { guess: this.guess, innerHTML: choices[this.guess].feedback })
    })
    return element("div", "pv-card pv-prediction", [markup("pv-prose", prompt), group, feedback])
  }

  answer() {
    const locked = element("p", "")
    const isOpen = () => this.guess !== undefined || !this.shows("guess")
    this.drawers.push(() => setText(locked, isOpen() ? "" : words.locked))
    return [locked, this.blocks("answer", () => (isOpen() ? this.lesson.answer[this.state] : undefined))]
  }
}
