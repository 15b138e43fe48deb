// Small pieces that several views use.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { oneLine } from "../../../model/text";
import type { Address } from "../../../model/text-events";
import type { View } from "../types";
import { usePage } from "./context";
import { save, saved } from "./editor";

/** A view's scrolling area, which comes back at the place where it was left. */
export function Scroller({ view, children }: { view: View; children: ComponentChildren }) {
  const area = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => area.current?.scrollTo(0, saved.scrollTops?.[view] ?? 0), [view]);
  const remember = () => save({ scrollTops: { ...saved.scrollTops, [view]: area.current?.scrollTop } });
  return (
    <div class="scroller" data-focus="view" tabIndex={-1} ref={area} onScroll={remember}>
      <div class={`column ${view}`}>{children}</div>
    </div>
  );
}

export function splitPath(path: string): { name: string; folder: string } {
  const cut = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\"));
  return { name: oneLine(path.slice(cut + 1)), folder: oneLine(path.slice(0, Math.max(0, cut))) };
}

/** The name comes first, so that it is the folder that is cut when there is no room. */
export function FileName({ path, within }: { path: string; within?: string | null }) {
  const isInside = within && path.startsWith(within) && /[\\/]/.test(path.charAt(within.length));
  const { name, folder } = splitPath(isInside ? path.slice(within.length + 1) : path);
  return (
    <span title={oneLine(path)}>
      <span class="file-name">{name}</span> <span class="folder">{folder}</span>
    </span>
  );
}

/** A tool's name, or the like, and what it was about. */
export function Subject({ name, target, isFile }: { name: string; target: string | null; isFile?: boolean }) {
  const { cwd } = usePage().heading;
  return (
    <>
      <b>{name}</b>{" "}
      {target && (isFile ? <FileName path={target} within={cwd} /> : <span title={target}>{target}</span>)}
    </>
  );
}

interface LinkProps {
  /** Tells it from the view's other links. */
  id: string;
  line: number | null;
  name?: string | undefined;
  address?: Address | undefined;
  children: ComponentChildren;
}

/** Leads to a place in the conversation. */
export function LineLink({ id, line, name, address, children }: LinkProps) {
  const { showLine } = usePage();
  if (line === null) return <span class="cut">{children}</span>;
  return (
    <button type="button" class="link cut" data-focus={id} onClick={() => showLine(line, name, address)}>
      {children}
    </button>
  );
}

export const Bar = ({ share }: { share: number }) => (
  <span class="bar" aria-hidden="true">
    <span style={{ width: `${100 * share}%` }} />
  </span>
);

export const Chevron = () => (
  <svg class="chevron" viewBox="0 0 16 16" aria-hidden="true">
    <path d="M6 4l4 4-4 4" />
  </svg>
);
