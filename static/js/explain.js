// The page on which a model explains one of the project's images.

import { request } from "./api.js";
import { explain } from "./explanation.js";
import { byId } from "./page.js";

const chooser = byId("which-model");
const { address } = chooser.dataset;

const show = () => explain((query, options) => request("GET", `${address}?model=${chooser.value}&${query}`, null, options));

chooser.onchange = () => {
  history.replaceState(null, "", `?model=${chooser.value}`);
  show();
};
show();
