/** Something that is false until it is shown to follow from what is true. */
export class Fact {
  holds = false;
  private consequences: Fact[] | undefined;

  /** It holds once this many of its premises do. */
  constructor(private missing = 1) {}

  establish(): void {
    const pending: Fact[] = [this];
    for (let fact = pending.pop(); fact; fact = pending.pop()) {
      if (fact.holds || --fact.missing > 0) continue;
      fact.holds = true;
      for (const consequence of fact.consequences ?? []) pending.push(consequence);
      fact.consequences = undefined;
    }
  }

  implies(consequence: Fact): void {
    if (consequence.holds) return;
    if (this.holds) consequence.establish();
    else if (this.consequences) this.consequences.push(consequence);
    else this.consequences = [consequence];
  }

  and(other: Fact): Fact {
    if (this.holds) return other;
    if (other.holds) return this;
    const both = new Fact(2);
    this.implies(both);
    other.implies(both);
    return both;
  }
}
