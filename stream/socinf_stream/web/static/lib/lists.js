export const firstOfEach = (items, keyOf) => [...Map.groupBy(items, keyOf).values()].map(([first]) => first);
