// A file of its own in dist/, since only completion needs the shells' scripts.
export { RootCommand, ShellCompDirective } from "@bomb.sh/tab";
