export * from "./sample-sessions";
export { CONVERSATION, World as WiderWorld } from "./world";
