// What the table says, in English and in Spanish.

import { words } from "language";

export const host = words({
  newMatch: ["New match", "Nueva partida"],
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
    "Start chinchon serve again, and the match goes on from here.",
    "Vuelve a ejecutar chinchon serve y la partida seguirá desde aquí.",
  ],
  offlineAtEnd: [
    "The match is in the record, where chinchon review can review it.",
    "La partida está en el registro, y se puede analizar con chinchon review.",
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
    (cause) => `The match can't be saved (${cause}). You can play on, and each move tries again.`,
    (cause) => `No se puede guardar la partida (${cause}). Puedes seguir: se reintenta en cada jugada.`,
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
