// Brightness and gamma. They stay from one image to the next, since night frames come in runs.

import { byId } from "../page.js";

const sliders = [byId("brightness"), byId("gamma")];

function apply() {
  const [gain, gamma] = sliders.map((slider) => 2 ** slider.value);
  for (const channel of document.querySelectorAll("#tone feComponentTransfer > *")) {
    channel.setAttribute("amplitude", gain);
    channel.setAttribute("exponent", 1 / gamma);
  }
  const plain = gain === 1 && gamma === 1;
  byId("frame").classList.toggle("toned", !plain);
  byId("tone-reset").disabled = plain;
}

for (const slider of sliders) slider.addEventListener("input", apply);
byId("tone-reset").onclick = () => {
  for (const slider of sliders) slider.value = 0;
  apply();
};
apply();
