// The steps of "Show me around". A lab takes the steps for which it has the parts.
//
// `at` is the selector of what a step points at, and `side` says where that lies from the tour's card. A step with
// `drag` asks the user to move that setting's slider, and then says what a move `down` or `up` did.

const ON_LAM = {
  drag: "lam",
  needs: ({ bound }) => bound.hasLam,
  down: "With a small λ, each nat learned costs so much that the model learns little, and fits badly. Being sure costs more too.",
  up: "With a large λ the model fits well, but it may also fit accidents of its rows, so less can be promised about it. The best bound lies in between.",
}

export const STEPS = [
  {
    title: "A model imitates data",
    at: ".pv-picture",
    side: "up",
    text: "The model sees a limited number of rows, and learns to generate samples like them. They may look right, but would they also match rows that it has never seen? A PAC-Bayes bound answers that. Point at or tap any dotted word to see what it means.",
  },
  {
    title: "The guarantee",
    at: "[data-part=headline]",
    side: "right",
    text: "Nobody can measure the model against all possible data, so this number is an upper limit on how far off it is. Smaller is better. It is a guarantee only when it is marked certified, and it can fail only if the random draw was unlucky.",
  },
  {
    title: "What the number is made of",
    at: ".pv-parts",
    side: "right",
    text: "The coloured parts add up to the number: the error on the rows at hand, a price for what was learned from them, and a margin in case they were lucky. The grey bar estimates the truth, on rows that were kept aside.",
  },
  {
    title: "Why learning has a price",
    at: ".pv-picture",
    side: "up",
    scene: "Posterior",
    text: "A model that pins its centres down exactly could just be memorising its rows. So each centre pays for shrinking from the wide dashed ring, the prior, to its small orange cloud, the posterior. Vague clouds are cheap, but fit badly.",
  },
  { ...ON_LAM, title: "Trust the rows less", text: "λ sets how far the model may trust its rows. Drag λ well to the left, and watch the picture and the bar. While you explore, the numbers are rough." },
  { ...ON_LAM, title: "Trust the rows more", text: "Now drag λ far to the right, beyond where it began." },
  {
    title: "Use fewer centres",
    drag: "components",
    text: "K is the number of centres. Drag it to the left, so that there are fewer centres than clusters. λ has been put back, and now adjusts itself.",
    down: "Fewer centres cost less to learn, but too few cannot cover the data. Samples that stray beyond the domain are moved onto its edge.",
    up: "Each further centre has to be paid for, whether or not the data needs it.",
  },
  {
    title: "Use less data",
    drag: "n",
    text: "n is the number of rows that the bound is computed on. Drag it far to the left. Your previous move has been undone.",
    down: "With few rows luck matters more, so the guarantee is weaker. An automatic λ falls too.",
    up: "With more rows luck matters less, so the guarantee is better.",
  },
  {
    title: "Earn your own guarantee",
    at: "[data-part=train]",
    side: "left",
    control: "train",
    text: "While you drag, the numbers are quick estimates, which wobble a little. Press Train to turn your settings into a certified bound. The formulas and the assumptions are under Details.",
  },
  {
    title: "Look further",
    at: "[data-part=details]",
    side: "right",
    control: "details",
    needs: ({ trains }) => !trains,
    text: "This page replays stored models, and the pacviz app trains new ones. The formulas, other bounds and the assumptions are under Details.",
  },
]

/** The step that replaces those on λ where a page has stored only one value of λ for training. */
export const BOUND_LAM_STEP = {
  title: "Move λ",
  at: "[data-part=againstLam]",
  side: "left",
  control: "bound_lam",
  slider: "[data-part=lam]",
  text: "λ sets how far the bound trusts the rows. Drag it far to either side, and watch the bar. The model stays as it was trained.",
  down: "A small λ makes learning and being sure expensive. The best bound lies in between.",
  up: "A large λ makes learning cheap, but needs a wide margin for luck. The best bound lies in between.",
}
