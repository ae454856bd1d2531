/** An answer that can't be had. Its message is for the reader. */
export class Problem extends Error {}

/** No answer at all came from the service. */
export class Unreachable extends Error {}
