// The features that take part in the engine's work, in the order in which they complete a session.

import type { FeatureClass } from "../engine/feature";
import { AlertFailures } from "../features/alerts/failures";
import { Attention } from "../features/attention/attention";
import { Changes } from "../features/changes/changes";
import { Hosts } from "../features/hosts/hosts";
import { Usage } from "../features/usage/usage";

export const features: FeatureClass[] = [Attention, Usage, AlertFailures, Changes, Hosts];
