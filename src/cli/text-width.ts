// A file of its own in dist/: the tables of wide characters take a while to load, and `status` needs none.
export { default as cutToWidth } from "cli-truncate";
export { default as widthOf } from "string-width";
export { default as wrapToWidth } from "wrap-ansi";
