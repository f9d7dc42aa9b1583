// What the table says, in English and in Spanish.

import { inLanguage, words } from "language";

const [FULL, DENIED] = [
  ["the disk is full", "el disco está lleno"],
  ["writing there is not allowed", "no hay permiso para escribir"],
];
const GONE = ["its folder is gone", "su carpeta ya no existe"];
const CAUSES = { ENOSPC: FULL, EDQUOT: FULL, EACCES: DENIED, EPERM: DENIED, EROFS: DENIED, ENOENT: GONE };
const causeOf = (code) => inLanguage(CAUSES[code] ?? ["the terminal says why", "la causa está en la terminal"]);

export const host = words({
  newMatch: ["New match", "Nueva partida"],
  nextMatch: ["To the next match", "Ir a la siguiente"],
  matches: ["Earlier matches", "Partidas anteriores"],
  noMatches: ["The record has no match yet.", "Todavía no hay ninguna en el registro."],
  unlisted: [
    "The server does not answer, or cannot read the record.",
    "El servidor no responde, o no puede leer el registro.",
  ],
  lost: [
    "There is nothing at that address. These are the matches in this table's record.",
    "No hay nada en esa dirección. Estas son las partidas del registro de esta mesa.",
  ],
  replay: ["Replay", "Ver"],
  chooseOpponent: ["Choose your opponent", "Elige rival"],
  ladder: [
    {
      random: "Plays any legal move.",
      greedy: "Sheds points, and closes as soon as it can.",
      lookahead: "Counts cards, and thinks one draw ahead.",
      search: "Guesses your hand, and plays the round out.",
      champion: "A network that taught itself by playing.",
      master: "The champion, with time to think.",
    },
    {
      random: "Juega al azar.",
      greedy: "Se quita puntos y cierra en cuanto puede.",
      lookahead: "Cuenta las cartas y piensa en el próximo robo.",
      search: "Imagina tu mano y simula la ronda.",
      champion: "Una red neuronal que aprendió jugando sola.",
      master: "La misma red, con tiempo para pensar.",
    },
  ],
  level: [(n, all) => `Level ${n} of ${all}`, (n, all) => `Nivel ${n} de ${all}`],
  ownBot: ["The bot that you brought.", "El bot que has traído."],
  otherDeck: ["It cannot play with this deck.", "No sabe jugar con esta baraja."],
  rules: ["Rules", "Reglas"],
  ruleSets: [
    {
      standard: "Standard: 42 cards",
      argentina: "Argentina: 50 cards",
      spain: "Spain: 40 cards, a wild ace",
      mini: "Mini: 12 cards",
      tiny: "Tiny: 9 cards",
    },
    {
      standard: "Habituales: 42 cartas",
      argentina: "Argentina: 50 cartas",
      spain: "España: 40 cartas, as comodín",
      mini: "Mini: 12 cartas",
      tiny: "Diminuta: 9 cartas",
    },
  ],
  abandons: [
    "The match in progress will go into the record as unfinished.",
    "La partida en curso quedará en el registro como no terminada.",
  ],

  draw: ["Your turn: draw or take", "Te toca: roba del mazo o del pozo"],
  discard: ["Choose a card to discard", "Elige qué carta tirar"],
  thinking: [(name) => `${name} is thinking…`, (name) => `${name} está pensando…`],
  nextRound: ["Next round", "Siguiente ronda"],
  earlier: ["Earlier in the match", "Un momento anterior"],
  toPresent: ["Back to the match", "Volver a la partida"],
  hint: ["Hint", "Pista"],
  slowHint: [
    "Weighing the moves… The very first hint takes longer.",
    "Sopesando las jugadas… La primera pista tarda más.",
  ],
  review: ["Review the match", "Analizar la partida"],
  reviewing: [(done) => `Reviewing… ${done}`, (done) => `Analizando… ${done}`],
  keys: [
    [
      ["H", "hint"],
      ["↑ ↓", "look back through the moves"],
      ["Enter", "next round"],
    ],
    [
      ["P", "pista"],
      ["↑ ↓", "repasar las jugadas"],
      ["Intro", "siguiente ronda"],
    ],
  ],

  offline: ["The server does not answer", "El servidor no responde"],
  whyOffline: [
    "This page keeps trying. If chinchon serve has stopped or hangs, start it again, and the match goes on from here.",
    "La página sigue intentándolo. Si chinchon serve se paró o se colgó, ejecútalo de nuevo y la partida seguirá.",
  ],
  offlineAtEnd: [
    "The match is in the record. Start chinchon serve again to review it.",
    "La partida está en el registro. Vuelve a ejecutar chinchon serve para analizarla.",
  ],
  slow: [
    "This is taking long. A bot's very first move can. If it is stuck, start chinchon serve again: the match is kept.",
    "Está tardando, como puede pasar la primera vez. Si se atascó, ejecuta de nuevo chinchon serve: la partida sigue.",
  ],
  replaced: [
    (name) => `The file of ${name} was replaced: another bot plays on, and the record names both.`,
    (name) => `El archivo de ${name} cambió: sigue jugando otro bot, y el registro anota los dos.`,
  ],
  failed: [(name) => `${name} failed to move`, (name) => `${name} no pudo jugar`],
  whyFailed: [
    "The cause is in the server's terminal. The match is kept.",
    "La causa está en la terminal del servidor. La partida se conserva.",
  ],
  absent: [(name) => `${name} is not at the table`, (name) => `${name} no está en la mesa`],
  whyAbsent: [
    (name) => `To go on with this match, start the server with --against ${name}`,
    (name) => `Para seguir esta partida, inicia el servidor con --against ${name}`,
  ],
  retry: ["Try again", "Reintentar"],
  diskFault: [
    (code) => `The match can't be saved: ${causeOf(code)}. You can play on, and each move tries again.`,
    (code) => `No se puede guardar la partida: ${causeOf(code)}. Puedes seguir: se reintenta en cada jugada.`,
  ],
  unasked: [
    "This is the match that you left. The server's options apply to a new one.",
    "Esta es la partida que dejaste. Las opciones del servidor se aplican a una nueva.",
  ],
  broke: [
    "That did not work. The cause is in the server's terminal.",
    "No ha funcionado. La causa está en la terminal del servidor.",
  ],
});
