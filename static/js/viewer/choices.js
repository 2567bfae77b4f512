// The class buttons, with the suggestion's probabilities as bars behind their names.

import { byId } from "../page.js";
import { classes, percent } from "../project.js";

export const classButtons = [...byId("classes").querySelectorAll("button")];

for (const button of classButtons) {
  button.style.setProperty("--colour", classes.get(button.dataset.label).colour);
}

// A guess at an unfamiliar image would only lead people astray.
export function showChances(given) {
  const suggestion = given?.unfamiliar ? null : given;
  for (const button of classButtons) {
    const { label } = button.dataset;
    const chance = suggestion?.top.find((each) => each.label === label);
    button.style.setProperty("--chance", chance?.confidence ?? 0);
    button.classList.toggle("suggested", suggestion?.label === label);
    button.querySelector(".chance").textContent = chance ? percent(chance.confidence) : "";
  }
}
