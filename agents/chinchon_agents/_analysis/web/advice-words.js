// What hints and reviews say, in English and in Spanish.

import { signed, words } from "language";

const GRADES = {
  en: {
    inaccuracy: ["inaccuracy", "inaccuracies"],
    mistake: ["mistake", "mistakes"],
    blunder: ["blunder", "blunders"],
  },
  es: {
    inaccuracy: ["imprecisión", "imprecisiones"],
    mistake: ["error", "errores"],
    blunder: ["error grave", "errores graves"],
  },
};

const RESULTS = {
  en: ({ wins, points }) => (wins ? "makes a Chinchón, and wins the match" : `scores ${signed(points)}`),
  es: ({ wins, points }) => (wins ? "haces chinchón y ganas la partida" : `te apuntas ${signed(points)}`),
};

export const coach = words({
  orders: [
    { draw: "Draw", take: "Take", discard: "Discard", close: "Close" },
    { draw: "Robar", take: "Tomar", discard: "Tirar", close: "Cerrar" },
  ],
  draw: [() => "draw from the stock", () => "robar del mazo"],
  take: [(card) => `take ${card}`, (card) => `tomar ${card}`],
  discard: [(card) => `discard ${card}`, (card) => `tirar ${card}`],
  close: [(card) => `discard ${card} and close`, (card) => `tirar ${card} y cerrar`],
  chinchon: ["Chinchón!", "¡Chinchón!"],
  closeGives: [
    (card, close) => `Closing with ${card} ${RESULTS.en(close)}.`,
    (card, close) => `Si cierras con ${card}, ${RESULTS.es(close)}.`,
  ],
  betterClose: [
    (card, close) => `But with ${card} it ${RESULTS.en(close)}.`,
    (card, close) => `Pero con ${card}, ${RESULTS.es(close)}.`,
  ],
  putsOut: ["That takes you over the limit.", "Con eso te pasas del límite."],
  closeOrNot: ["Close, or discard it and play on?", "¿Cierras, o tiras y sigues jugando?"],
  choosingKeys: [
    [
      ["S", "draw from the stock"],
      ["T", "take the up-card"],
      ["← → 1–8", "choose a card"],
      ["Enter D", "discard it"],
      ["C", "close"],
    ],
    [
      ["R", "robar del mazo"],
      ["T", "tomar la carta del pozo"],
      ["← → 1–8", "elegir una carta"],
      ["Intro D", "tirarla"],
      ["C", "cerrar"],
    ],
  ],

  move: ["Move", "Jugada"],
  wins: ["Wins", "Gana"],
  cost: ["Cost", "Coste"],
  best: ["best", "mejor"],
  tied: ["tied", "igual"],
  played: ["played", "jugada"],
  bestIs: [(move) => `Best: ${move}.`, (move) => `Lo mejor: ${move}.`],
  tiedAre: [
    (moves, more) => `Too close to call: ${moves}${more ? `, and ${more} more` : ""}.`,
    (moves, more) => `Da casi igual ${moves}${more ? ` (y ${more} más)` : ""}.`,
  ],
  chanceThen: [
    (chance) => `The chance of winning is then ${chance}.`,
    (chance) => `Así se gana el ${chance} de las veces.`,
  ],
  units: [
    "A cost is the chance of winning the match that a move gives up. Moves marked ≈ are too close to tell apart.",
    "El coste es la probabilidad de ganar la partida que se pierde con la jugada. Las marcadas con ≈ no se distinguen.",
  ],
  margins: ["± is half a 95% interval.", "± es la mitad de un intervalo del 95 %."],
  tooClose: ["No other move is clearly better.", "Ninguna otra es claramente mejor."],
  leaves: [(n) => `Leaves deadwood of ${n}.`, (n) => `Deja ${n} sin ligar.`],
  leavesOnAverage: [(n) => `Leaves deadwood of ${n} on average.`, (n) => `Deja ${n} sin ligar, de media.`],
  taken: [
    (chance) => `The opponent takes it ${chance} of the time.`,
    (chance) => `El rival la toma el ${chance} de las veces.`,
  ],
  outs: ["Would meld:", "Ligarían:"],
  closers: ["Would allow a close:", "Permitirían cerrar:"],
  theirs: ["The opponent's likeliest cards", "Cartas más probables del rival"],
  otherRules: [
    "The analysis learned other rules, so under these it is less sure.",
    "El análisis aprendió con otras reglas, así que con estas es menos fiable.",
  ],

  review: ["Review", "Análisis"],
  chanceOf: [
    (who) => (who.you ? "Your chance of winning" : `Chance that ${who.name} wins`),
    (who) => (who.you ? "Tu probabilidad de ganar" : `Probabilidad de que gane ${who.name}`),
  ],
  hindsight: [
    "The graph knows both hands. Moves are judged without that.",
    "El gráfico conoce las dos manos. Las jugadas se juzgan sin verlas.",
  ],
  luckAndSkill: ["Luck and skill", "Suerte y habilidad"],
  skill: ["Skill", "Habilidad"],
  luckier: [
    (who, luck) => `The cards favoured ${who.you ? "you" : who.name} (${luck}).`,
    (who, luck) => `Las cartas ${who.you ? "te favorecieron" : `favorecieron a ${who.name}`} (${luck}).`,
  ],
  evenLuck: ["The cards fell about evenly.", "La suerte estuvo repartida."],
  playedBetter: [
    (who, lost, theirs) => `${who.name} played better, giving up ${lost} against ${theirs}.`,
    (who, lost, theirs) =>
      `${who.you ? "Jugaste mejor: cediste" : `${who.name} jugó mejor: cedió`} un ${lost}, frente a un ${theirs}.`,
  ],
  evenPlay: ["Neither played clearly better.", "Nadie jugó claramente mejor."],
  noSum: [
    "Each figure adds up many swings in the chance of winning. Together they need not give the result, " +
      "since a sound move can still turn out badly.",
    "Cada cifra suma muchos cambios en la probabilidad de ganar. Juntas no tienen por qué dar el resultado: " +
      "una buena jugada también puede salir mal.",
  ],
  luck: ["Luck of the cards", "Suerte"],
  lost: ["Lost by play", "Perdido al jugar"],
  grade: [(grade, n = 1) => GRADES.en[grade][+(n !== 1)], (grade, n = 1) => GRADES.es[grade][+(n !== 1)]],
  graded: [(grade, cost) => `${grade}: it cost ${cost}.`, (grade, cost) => `${grade}: costó un ${cost}.`],
  learn: [
    (who) => (who.you ? "Learn from your mistakes" : `Try ${who.name}'s mistakes`),
    (who) => (who.you ? "Aprende de tus errores" : `Repasar los errores de ${who.name}`),
  ],
  worstFirst: ["Mistakes, worst first", "Errores, de peor a más leve"],
  worst: [
    (who, move, round, cost) =>
      `${who.you ? "Your" : `${who.name}'s`} worst move was to ${move} in round ${round}, which cost ${cost}.`,
    (who, move, round, cost) =>
      `${who.you ? "Tu peor jugada" : `La peor jugada de ${who.name}`} fue ${move} en la ronda ${round}: costó un ${cost}.`,
  ],
  marks: ["A larger mark is a costlier mistake.", "A mayor marca, más caro el error."],
  flawless: [
    (who) => `${who.name} made no clear mistake.`,
    (who) => `${who.you ? "No cometiste" : `${who.name} no cometió`} ningún error claro.`,
  ],
  thisMove: ["This move", "Esta jugada"],
  tryAgain: ["Try it again", "Intentarlo"],
  answer: ["Show the answer", "Ver la solución"],
  answerHeading: ["The answer", "La solución"],
  progress: [(n, all) => `${n} of ${all}`, (n, all) => `${n} de ${all}`],
  findBetter: ["Find a better move", "Busca una jugada mejor"],
  inTheMatch: [
    (who, move, cost) => `In the match, ${who.you ? "you" : who.name} chose to ${move}, which cost ${cost}.`,
    (who, move, cost) => `En la partida ${who.you ? "elegiste" : `${who.name} eligió`} ${move}, y costó un ${cost}.`,
  ],
  youTried: [(move) => `You tried to ${move}.`, (move) => `Probaste a ${move}.`],
  right: ["That's the best move!", "¡Esa es la mejor!"],
  asGood: ["That's as good as any!", "¡Tan buena como la que más!"],
  same: ["That is the move that was played. Try another", "Esa es la que se jugó. Prueba otra"],
  wrong: [(cost) => `That costs ${cost}. Try another`, (cost) => `Esa cuesta un ${cost}. Prueba otra`],
  warmer: [
    (cost) => `Better, but it still costs ${cost}. Try another`,
    (cost) => `Mejor, pero aún cuesta un ${cost}. Prueba otra`,
  ],
  unsure: ["That one is not clearly better. Try another", "Esa no es claramente mejor. Prueba otra"],
  giveUp: ["Answer", "Solución"],
  nextMistake: ["Next mistake", "Siguiente error"],
  finish: ["Back to the review", "Volver al análisis"],
  leave: ["Leave the mistakes", "Dejar los errores"],
  save: ["Save", "Guardar"],
  saveAs: ["Save this review as a file", "Guardar este análisis en un archivo"],
  toTable: ["Table", "Mesa"],
});
