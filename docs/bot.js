// Takes only a wild card, throws its dearest loose card, and closes when it can.
const cost = (card) => ({ J: 10, Q: 11, K: 12, "*": 0 })[card[0]] ?? Number(card[0]);

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { legal, closes, loose, hand, up_card } = JSON.parse(line);
  if (legal.includes("draw stock")) return console.log(up_card === "*" ? "take up-card" : "draw stock");
  const [dearest] = (loose.length ? loose : hand).sort((a, b) => cost(b) - cost(a));
  console.log(closes.length ? closes[0].move : `discard ${dearest}`);
});
