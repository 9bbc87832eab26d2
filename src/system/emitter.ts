export type Unsubscribe = () => void;

export class Emitter<Value> {
  private readonly listeners = new Set<(value: Value) => void>();

  on(listener: (value: Value) => void): Unsubscribe {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  emit(value: Value): void {
    for (const listener of [...this.listeners]) listener(value);
  }
}
