// Technical words that explain themselves to a pointer, a finger and a keyboard. The server supplies the meanings.

import { element, update } from "../util/dom.js"

const GAP = 6
// In prose, other single Latin letters are more often words or labels than symbols.
const isSought = (word) => !/^[A-Za-z]$/.test(word) || "nKU".includes(word)
const isWord = (word) => /^[A-Za-z]{3}/.test(word)

/** Makes `node` show `meaning` when it is pointed at, tapped or focused. */
export function giveMeaning(node, meaning) {
  update(node.dataset, { tip: meaning })
  update(node, { ariaDescription: meaning })
  if (!node.hasAttribute("tabindex")) node.tabIndex = 0
  return node
}

export class Glossary {
  constructor(root, tip, meanings) {
    Object.assign(this, { tip, meanings })
    const escaped = (word) => word.replace(/[*()]/g, "\\$&")
    const inAnyForm = (word) => `[${word[0]}${word[0].toUpperCase()}]${escaped(word.slice(1))}s?`
    const sought = Object.keys(meanings).filter(isSought).sort((a, b) => b.length - a.length)
    const forms = sought.map((word) => (isWord(word) ? inAnyForm(word) : escaped(word)))
    this.pattern = new RegExp(`(?<![\\p{L}\\d'’])(${forms.join("|")})(?![\\p{L}\\d])`, "u")

    const follow = ({ target }) => this.show(target.closest("[data-tip]"))
    root.addEventListener("pointerover", (event) => event.pointerType === "touch" || follow(event))
    root.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.show(null))
    for (const name of ["focusin", "click"]) root.addEventListener(name, follow)
    root.addEventListener("focusout", () => this.show(null))
    this.listening = new AbortController()
    const anywhere = { capture: true, signal: this.listening.signal }
    addEventListener("scroll", () => this.word && this.show(this.word), anywhere)
    addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !this.word) return
      event.stopPropagation()
      this.show(null)
    }, anywhere)
  }

  meaningOf(found) {
    const forms = [found, found[0].toLowerCase() + found.slice(1)].flatMap((form) => [form, form.replace(/s$/, "")])
    return this.meanings[forms.find((form) => form in this.meanings)]
  }

  /** Returns the nodes of a text, in which the first use of each technical word explains itself. */
  marked(text) {
    const seen = new Set()
    return text.split(this.pattern).map((piece, at) => {
      const meaning = at % 2 && this.meaningOf(piece)
      if (!meaning || seen.has(meaning)) return piece
      seen.add(meaning)
      return giveMeaning(element("span", "pv-word", [piece]), meaning)
    })
  }

  /** Sets a node's text. An unchanged text is left alone, so that a word keeps its focus and its open meaning. */
  write(node, text) {
    if (node.written === text) return
    node.written = text
    node.replaceChildren(...this.marked(text))
  }

  listSymbols(row, symbols) {
    if (row.dataset.symbols === symbols.join()) return
    row.dataset.symbols = symbols.join()
    row.replaceChildren("Symbols:", ...symbols.map((symbol) => giveMeaning(element("span", "pv-word", [symbol]), this.meanings[symbol])))
  }

  /** Opens the meaning of `word` above it, or below it where there is no room. With null, closes it. */
  show(word) {
    const { tip } = this
    if (!word && !this.word) return
    this.word = word
    tip.togglePopover(Boolean(word))
    if (!word) return
    tip.textContent = word.dataset.tip
    const [at, size] = [word, tip].map((node) => node.getBoundingClientRect())
    const left = Math.max(GAP, Math.min(at.left, document.documentElement.clientWidth - size.width - GAP))
    const above = at.top - size.height - GAP
    tip.style.translate = `${left}px ${above < GAP ? at.bottom + GAP : above}px`
  }

  /** Closes a meaning whose word has been redrawn, which no event reports. */
  tidy() {
    if (this.word && !this.word.isConnected) this.show(null)
  }

  close() {
    this.listening.abort()
  }
}
