/** 53 bits, so that it is exact as a number. It is stored, and so can never change. */
export function hashId(agent: string, id: string): number {
  let high = 0x811c9dc5;
  let low = 0x9747b28c;
  for (const text of [agent, id]) {
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index);
      high = Math.imul(high ^ unit, 0x9e3779b1);
      high ^= high >>> 15;
      low = Math.imul(low ^ unit, 0x85ebca6b);
      low ^= low >>> 13;
    }
    high = Math.imul(high ^ (low >>> 16), 0xc2b2ae35);
    low = Math.imul(low ^ (high >>> 16), 0x27d4eb2f);
  }
  return (high >>> 11) * 2 ** 32 + ((low ^ (low >>> 15)) >>> 0);
}
