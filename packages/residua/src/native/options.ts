export interface NativeOptions {
  /** A family of processor, such as `"avx2"`. By default it is `"native"`: this machine's. */
  readonly cpu?: string | undefined;
  /** Treat denormal floats as zero during a run. Some processors are many times slower on them. Off by default. */
  readonly flushDenormals?: boolean | undefined;
}
