// What the page knows of its project, from the `project_script` template tag.

import { newId, post } from "./api.js";
import { fill, pageData, texts } from "./page.js";

export const project = pageData("project");
export const classes = new Map(project.classes);
// Leases belong to a tab, so that one person's two windows get different images.
export const tab = newId();

export const titleOf = (key) => classes.get(key)?.title ?? key;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const pageOf = (imageId) => `${project.page}images/${imageId}/`;

// Others needn't wait for the leases of a closed page to expire. `held` gives the images' ids.
export function releaseOnLeaving(held) {
  addEventListener("pagehide", () => {
    post(`${project.api}release/`, { tab, images: held() }, { keepalive: true }).catch(() => {});
  });
}

// The path of an image that is labelled blind could give its class away.
export const getImageTitle = (image) => (image.hides_path ? fill(texts.imageTitle, image) : image.path);
