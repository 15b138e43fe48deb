// The features that take part in the engine's work, in the order in which they complete a session.
import { Attention } from "./engine/attention";
import type { FeatureClass } from "./engine/feature";
import { Usage } from "./usage/usage";

export const features: FeatureClass[] = [Attention, Usage];
