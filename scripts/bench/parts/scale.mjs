// A cold listing of ten times as much.
import { compare, listSessions, reportRatio } from "../measure.mjs";

export async function measure({ scratch, corpus }) {
  async function growth(name, ...histories) {
    const [small, large] = histories.map((history) => () => listSessions(scratch, history, { cold: true }));
    const costs = await compare({ small, large }, 3);
    reportRatio(`${name}, time`, costs.large, costs.small, "ms", 10);
    reportRatio(`${name}, peak memory`, costs.large, costs.small, "mb");
  }
  await growth("10,000 sessions against 1,000", corpus(1000, 70e6), corpus(10_000, 700e6));
  await growth("One 800 MB file against 80 MB", corpus(1, 80e6), corpus(1, 800e6));
}
