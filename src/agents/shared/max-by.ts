export function maxBy<Item>(items: Item[], rank: (item: Item) => number | string): Item | undefined {
  return items.reduce<Item | undefined>((best, item) => (best && rank(best) >= rank(item) ? best : item), undefined);
}
