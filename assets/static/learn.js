// The static Learn page: opens the lesson that the address names, and moves between lessons.

import { pushQuery } from "../panel/util/address.js"
import { element } from "../panel/util/dom.js"
import { Lesson } from "./lesson.js"
import { alert } from "./sheet.js"
import { Link, catalogue, unpack } from "./store.js"

const { titles, hideable, hiddenOnLeaving, seeds } = catalogue
const NUMBERS = Object.keys(titles)
const article = document.querySelector("article")
const visited = {}
let open

/** Returns the query that opens another lesson as it was left, with the current seed and hidden controls. */
function linkTo(number) {
  const { seed } = open.link()
  const hide = [...new Set(open.hidden.flatMap((name) => hiddenOnLeaving[open.number][name] ?? name))].join()
  const query = { lesson: number, ...visited[number]?.link(), ...(seeds.includes(seed) && { seed }), ...(hide && { hide }) }
  return `?${new URLSearchParams(query)}`
}

function go(number) {
  const query = linkTo(number)
  open.leave()
  pushQuery(query)
  show(query)
}

function contents(number) {
  const menu = element("select", "", NUMBERS.map((each) => new Option(`${each}. ${titles[each]}`, each)))
  Object.assign(menu, { value: number, ariaLabel: "Lesson", onchange: () => go(menu.value) })
  return menu
}

function neighbours(number) {
  const links = [["Previous", +number - 1], ["Next", +number + 1]].filter(([, to]) => to in titles).map(([word, to]) => {
    const link = Object.assign(element("a", "pv-link", [`${word}: ${titles[to]}`]), { href: linkTo(to) })
    link.onpointerenter = link.onfocus = () => (link.href = linkTo(to))
    link.onclick = (click) => {
      if (click.ctrlKey || click.metaKey || click.shiftKey) return
      click.preventDefault()
      go(to)
    }
    return link
  })
  return element("div", "pv-neighbours", links)
}

async function show(query) {
  const link = new Link(query, hideable)
  const number = NUMBERS[link.place("lesson", NUMBERS) ?? 0]
  article.wanted = link
  const pack = await unpack(`lesson-${number}`).catch((error) => article.replaceChildren(alert(error.message)))
  if (!pack || article.wanted !== link) return
  const [before, inMenu] = [open, document.activeElement.matches("select")]
  before?.close()
  open = visited[number] = new Lesson(number, pack, link)
  const alone = link.hidden.includes("lesson")
  document.title = `${titles[number]} · pacviz`
  document.querySelector(".pv-menu").hidden = alone
  article.replaceChildren(...link.faults.map(alert), ...(alone ? open.parts : [contents(number), ...open.parts, neighbours(number)]))
  open.draw()
  if (!before) return
  article.querySelector(inMenu ? "select" : "h2")?.focus()
  scrollTo(0, 0)
}

addEventListener("popstate", () => {
  open?.close()
  show(location.search)
})
show(location.search)
