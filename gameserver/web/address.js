// Where the server is. A proxy or an application may serve it under a path, which only this file's own URL tells.

const root = new URL("..", import.meta.url);

/** Such as `/play`. It is empty at the root of a host. */
export const basePath = root.pathname.slice(0, -1);
export const serverUrl = root.origin + basePath;

/** The URL of one of the server's paths, such as `/r/K7QF`. Any other URL is left as it is. */
export const at = (path) => (/^\/(?!\/)/.test(path) ? serverUrl + path : path);

/** The path of the page that is shown, as the server knows it. */
export const currentPath = () => location.pathname.slice(basePath.length);
