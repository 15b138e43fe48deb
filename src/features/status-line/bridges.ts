import type { StatusLineBridge } from "../../agents/agent";
import type { Engine } from "../../engine/engine";
import type { BridgeAction, BridgePlan, SettingsEdit } from "../../model/bridge";
import { errorMessage } from "../../model/problem";

function bridgesOf(engine: Engine): Map<string, StatusLineBridge> {
  return new Map(
    engine.roots.flatMap(({ folder, home }) => (home.statusLine ? [[folder.dir, home.statusLine] as const] : [])),
  );
}

/** What connecting or disconnecting would change in each home that has a status line. */
export function planStatusLine(engine: Engine, action: BridgeAction): Promise<BridgePlan[]> {
  const plans = [...bridgesOf(engine)].map(([home, bridge]) =>
    bridge.plan(action).then(
      (edit) => ({ home, edit }),
      (error) => ({ home, refusal: errorMessage(error) }),
    ),
  );
  return Promise.all(plans);
}

export async function applyStatusLine(
  engine: Engine,
  action: BridgeAction,
  home: string,
  edit: SettingsEdit,
): Promise<void> {
  const bridge = bridgesOf(engine).get(home);
  if (!bridge) throw new Error(`${home} is no longer among the agent folders.`);
  await bridge.apply(action, edit);
}
