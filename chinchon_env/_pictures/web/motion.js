// Cards glide from where they lay to where they lie.

const GLIDE = { duration: 260, easing: "cubic-bezier(.2, .7, .3, 1)" };
const still = matchMedia("(prefers-reduced-motion: reduce)");

/** Each face-up card under a name that tells the two jokers apart. */
function faces(felt) {
  const found = new Map();
  for (const card of felt.querySelectorAll("[data-card]")) {
    const place = card.closest("[data-place]").dataset.place;
    const name = card.dataset.card === "*" ? `* ${place}` : card.dataset.card;
    found.set(found.has(name) ? `${name} again` : name, card);
  }
  return found;
}

function glide(card, from) {
  if (!card || !from) return;
  const to = card.getBoundingClientRect();
  const [x, y] = [from.x - to.x, from.y - to.y];
  if (Math.hypot(x, y) > 1) card.animate({ translate: [`${x}px ${y}px`, "0 0"], zIndex: [3, 3] }, GLIDE);
}

/** Call `draw`, and show how the cards got there. `move` is the one that has just been made, if any. */
export function withMotion(felt, move, draw) {
  if (still.matches) return draw();
  const last = (place, kind = "") => [...felt.querySelectorAll(`[data-place="${place}"] .card${kind}`)].at(-1);
  const before = new Map([...faces(felt)].map(([name, card]) => [name, card.getBoundingClientRect()]));
  const source = move && ({ draw: "stock", take: "up-card" }[move.verb] ?? `seat-${move.seat}`);
  const start = source && (last(source, ".back") ?? last(source))?.getBoundingClientRect();
  draw();
  for (const [name, card] of faces(felt)) glide(card, before.get(name));
  if (!move) return;
  const drawn = felt.querySelector(".new .card") ?? last(`seat-${move.seat}`, ".back");
  const moved = ["draw", "take"].includes(move.verb) ? drawn : last("up-card");
  if (!moved?.getAnimations().length) glide(moved, start);
}
