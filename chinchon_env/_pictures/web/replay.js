// The page of `chinchon replay --html`.

import { data } from "dom";
import { drawHeader, drawPanels, onKeys } from "shell";
import { Viewer } from "viewer";
import { t } from "words";

const viewer = new Viewer(data.match, redraw);

function redraw() {
  drawHeader({ title: viewer.title, rules: data.match.rules, keys: t.replayKeys, redraw });
  viewer.draw();
  drawPanels(viewer.views(), viewer.sheets());
}

onKeys(() => viewer.keys);
redraw();
