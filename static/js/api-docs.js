// The API's documentation. A request that is tried here goes as the person who is signed in.

const { schema, csrf } = document.getElementById("docs").dataset;

window.SwaggerUIBundle({
  url: schema,
  dom_id: "#docs",
  filter: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  requestInterceptor: (request) => Object.assign(request, { headers: { ...request.headers, "X-CSRFToken": csrf } }),
});
