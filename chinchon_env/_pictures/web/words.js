// What every page says, in English and in Spanish. `who` is { name, you }, and `card` a card's name with its article.

import { words } from "language";

/** A verb's form for the reader, or for somebody else. */
const verb = (who, yours, theirs) => (who.you ? yours : theirs);
/** Spanish leaves "tú" out. */
const does = (who, yours, theirs) => (who.you ? yours : `${who.name} ${theirs}`);
/** A Spanish adjective for so many cards. */
const feminine = (one) => (n) => (n === 1 ? one : `${one}s`);
/** The Spanish pronoun for a card's name with its article. */
const pronoun = (card) => (card.startsWith("la ") ? "la" : "lo");
const SIZES = {
  en: { 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven" },
  es: { 3: "tres", 4: "cuatro", 5: "cinco", 6: "seis", 7: "siete" },
};

export const t = words({
  ranks: [
    { 1: "ace", J: "jack", Q: "knight", K: "king" },
    { 1: "as", J: "sota", Q: "caballo", K: "rey" },
  ],
  indices: [{}, { J: "10", Q: "11", K: "12" }],
  suits: [
    { o: "coins", c: "cups", e: "swords", b: "clubs" },
    { o: "oros", c: "copas", e: "espadas", b: "bastos" },
  ],
  joker: ["joker", "comodín"],
  card: [(rank, suit) => `${rank} of ${suit}`, (rank, suit) => `${rank} de ${suit}`],
  theCard: [(name) => `the ${name}`, (name) => `${name.startsWith("sota") ? "la" : "el"} ${name}`],
  aJoker: ["a joker", "un comodín"],

  you: ["You", "Tú"],
  bots: [
    {},
    {
      random: "Aleatorio",
      greedy: "Impaciente",
      lookahead: "Previsor",
      search: "Calculador",
      champion: "Campeón",
      master: "Maestro",
    },
  ],
  against: [(a, b) => `${a} against ${b}`, (a, b) => `${a} contra ${b}`],
  table: ["The table", "La mesa"],
  stock: ["Stock", "Mazo"],
  pile: ["Pile", "Pozo"],
  cards: [(n) => `${n} card${n === 1 ? "" : "s"}`, (n) => `${n} carta${n === 1 ? "" : "s"}`],
  faceDown: ["face down", "boca abajo"],
  empty: ["empty", "vacío"],
  upCard: ["Up-card", "Carta de arriba"],
  seePile: ["Look through the pile", "Ver todo el pozo"],
  pileOrder: ["From the up-card down.", "De la carta de arriba a la del fondo."],
  meld: [() => "meld", () => "ligadas"],
  loose: [() => "loose", feminine("suelta")],
  known: [() => "known", feminine("conocida")],
  laidOff: [() => "laid off", feminine("colocada")],
  closes: ["can close", "permite cerrar"],
  justDrawn: ["new", "nueva"],
  deadwood: ["Deadwood", "Sin ligar"],
  afterBest: ["at best", "o más"],
  points: ["points", "puntos"],
  toMove: [() => "to move", (who) => verb(who, "te toca", "le toca")],
  closed: [() => "closed", (who) => verb(who, "cerraste", "cerró")],
  winner: [() => "winner", (who) => verb(who, "ganaste", "ganó")],
  round: [(n) => `Round ${n}`, (n) => `Ronda ${n}`],
  limit: [(n) => `Out above ${n}`, (n) => `Pierde quien pase de ${n}`],
  ofRounds: [(n) => `of ${n}`, (n) => `de ${n}`],

  // A turn is told as a subject and a list of deeds.
  did: [
    (who, deeds) => `${who.name} ${deeds}.`,
    (who, deeds) => `${does(who, deeds[0].toUpperCase() + deeds.slice(1), deeds)}.`,
  ],
  draw: [
    (who, card) => `drew ${card ?? "from the stock"}`,
    (who, card) => `${verb(who, "robaste", "robó")} ${card ?? "del mazo"}`,
  ],
  take: [(who, card) => `took ${card}`, (who, card) => `${verb(who, "tomaste", "tomó")} ${card}`],
  discard: [(who, card) => `discarded ${card}`, (who, card) => `${verb(who, "tiraste", "tiró")} ${card}`],
  discardIt: [() => "discarded it", (who, card) => `${pronoun(card)} ${verb(who, "tiraste", "tiró")}`],
  close: [() => "closed", (who) => verb(who, "cerraste", "cerró")],
  dealt: [
    (n, card) => `Round ${n} is dealt, and ${card} is turned up.`,
    (n, card) => `Se reparte la ronda ${n} y sale ${card}.`,
  ],
  reshuffled: ["The pile was shuffled into a new stock.", "Se barajó el pozo para formar otro mazo."],
  emptyStock: [
    "The stock is empty, which gives both hands away. To draw from it, the pile is reshuffled.",
    "El mazo se agotó, así que cada cual sabe qué cartas tiene el otro. Para robar, se baraja el pozo.",
  ],
  must: [
    (who, must) => `${who.you ? "Your turn" : who.name} to ${must}`,
    (who, must) =>
      `${verb(who, "Te", "Le")} toca ${must === "draw" ? "robar" : "tirar"}${verb(who, "", ` a ${who.name}`)}`,
  ],

  standard: [(who) => `${who.name} closed`, (who) => does(who, "Cerraste", "cerró")],
  clean: [
    (who) => `${who.name} closed with every card melded`,
    (who) => `${does(who, "Cerraste", "cerró")} con todo ligado`,
  ],
  joker_chinchon: [
    (who, size) => `${who.name} made a run of ${SIZES.en[size]} with a wild card`,
    (who) => `${does(who, "Hiciste", "hizo")} chinchón con comodín`,
  ],
  chinchon: [(who) => `${who.name} made a Chinchón!`, (who) => `¡${does(who, "Hiciste", "hizo")} chinchón!`],
  stalemate: [() => "Stalemate", () => "Ronda sin cierre"],
  whyStalemate: [
    (turns) => `Nobody closed by turn ${turns}, so each adds their own deadwood.`,
    (turns) => `Nadie cerró hasta el turno ${turns}: cada cual suma sus cartas sueltas.`,
  ],
  noLayoffs: ["Nothing can be laid off on such a hand.", "En una mano así no se puede colocar nada."],
  laysOff: [(who) => `${who.name} laid off`, (who) => does(who, "Colocaste", "colocó")],
  onMeld: ["on", "en"],
  lastDiscard: ["Discarded", "Descarte"],
  adds: [
    (who, points, score) => `${who.name}: ${points}, making ${score}.`,
    (who, points, score) => `${who.name}: ${points}, total ${score}.`,
  ],
  playOn: [
    "Both are over the limit and level, so there is another round.",
    "Los dos se pasaron y empatan: se juega otra ronda.",
  ],

  won: [(who) => `${who.name} won the match`, (who) => `${does(who, "Ganaste", "ganó")} la partida`],
  wentOver: [(who, n) => `${who.name} went over ${n}.`, (who, n) => `${does(who, "Te pasaste", "se pasó")} de ${n}.`],
  bothOver: [
    (n) => `Both went over ${n}, so the lower score wins.`,
    (n) => `Los dos se pasaron de ${n}: gana quien tiene menos.`,
  ],
  byChinchon: [
    (size) => `A run of ${SIZES.en[size]} wins on the spot.`,
    (size) => `Una escalera de ${SIZES.es[size]} gana en el acto.`,
  ],
  lower: ["That was the last round, and the lower score wins.", "Era la última ronda: gana quien tiene menos."],
  drawn: ["The match is a draw", "La partida termina en empate"],
  whyDrawn: ["That was the last round, and the scores are level.", "Era la última ronda, y tienen los mismos puntos."],
  forfeited: [
    (who, kind) =>
      `${who.name} forfeited it ${{ illegal: "with an illegal move", late: "on time" }[kind] ?? "by failing"}.`,
    (who, kind) =>
      `${does(who, "Perdiste", "perdió")} por ${{ illegal: "una jugada ilegal", late: "tiempo" }[kind] ?? "un fallo"}.`,
  ],
  unfinished: ["The match was left unfinished", "La partida quedó sin terminar"],
  truncated: ["The match has no winner", "La partida termina sin ganador"],
  whyTruncated: [(n) => `The rules stop it after round ${n}.`, (n) => `Las reglas la cortan tras la ronda ${n}.`],

  scoreSheet: ["Score", "Puntuación"],
  roundHeading: ["Round", "Ronda"],
  moves: [(n) => `Moves of round ${n}`, (n) => `Jugadas de la ronda ${n}`],
  noMoves: ["None yet.", "Todavía ninguna."],
  shortVerb: [
    (who, name) => ({ draw: "drew", take: "took", discard: "discarded", close: "closed with" })[name],
    (who, name) =>
      ({ draw: "roba", take: "toma", discard: "tira", close: "cierra" })[name] +
      verb(who, "s", "") +
      (name === "close" ? " con" : ""),
  ],
  houseRules: ["House rules", "Reglas de la casa"],

  view: ["Whose cards to show", "Qué cartas mostrar"],
  bothHands: ["Both hands", "Ambas manos"],
  start: ["Go to the start", "Ir al principio"],
  back: ["Back one move", "Jugada anterior"],
  next: ["Next move", "Jugada siguiente"],
  end: ["Go to the end", "Ir al final"],
  step: [(n, all) => `Step ${n} of ${all}`, (n, all) => `Paso ${n} de ${all}`],
  replayKeys: [
    [
      ["← →", "step through the match"],
      ["↑ ↓", "previous and next round"],
      ["Home End", "the start and the end"],
    ],
    [
      ["← →", "jugada anterior y siguiente"],
      ["↑ ↓", "ronda anterior y siguiente"],
      ["Inicio Fin", "el principio y el final"],
    ],
  ],

  otherLanguage: [
    { tag: "es", name: "Español" },
    { tag: "en", name: "English" },
  ],
  help: ["How to play", "Cómo se juega"],
  keys: ["Keys", "Teclas"],
  dismiss: ["Back to the table", "Volver a la mesa"],
});
