// What kernels take for granted of every machine. What differs between them is in `Target`.
export const LINE_BYTES = 64;
export const PAGE_BYTES = 4096;
