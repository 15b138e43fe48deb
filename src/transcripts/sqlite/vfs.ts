// A file system for SQLite's engine that holds one file, and can only read it.
import type { Sqlite3Result, Sqlite3Static } from "@sqlite.org/sqlite-wasm";

export interface DatabaseImage {
  size: number;
  /** Returns how many bytes there were. */
  read(into: Uint8Array, position: number): number;
}

export class ReadOnlyVfs {
  readonly name = "read-only";
  #image: DatabaseImage | undefined;
  /** An exception must not unwind through the WebAssembly engine, so it is kept here and thrown afterwards. */
  #failure: unknown;

  constructor({ capi, wasm, vfs }: Sqlite3Static) {
    const answer = (pointer: number, value: number) => {
      wasm.poke32(pointer, value);
      return capi.SQLITE_OK;
    };
    const io = Object.assign(new capi.sqlite3_io_methods(), { $iVersion: 1 });
    const struct = Object.assign(new capi.sqlite3_vfs(), { $iVersion: 1, $szOsFile: 8, $mxPathname: 64 });

    const xRead = (_file: number, pointer: number, length: number, position: number) => {
      const into = wasm.heap8u().subarray(pointer, pointer + length);
      try {
        const count = this.#image?.read(into, Number(position)) ?? 0;
        into.fill(0, count);
        return count === length ? capi.SQLITE_OK : capi.SQLITE_IOERR_SHORT_READ;
      } catch (error) {
        this.#failure = error;
        return capi.SQLITE_IOERR_READ;
      }
    };
    // No two methods may be the same function: it would be given the signature of the first.
    vfs.installVfs({
      io: {
        struct: io,
        methods: {
          xRead,
          xFileSize: (_file, pointer) => {
            wasm.poke64(pointer, BigInt(this.#image?.size ?? 0));
            return capi.SQLITE_OK;
          },
          // With this, SQLite asks for no lock, journal or log.
          xDeviceCharacteristics: () => capi.SQLITE_IOCAP_IMMUTABLE as Sqlite3Result,
          xFileControl: () => capi.SQLITE_NOTFOUND,
          xCheckReservedLock: (_file, pointer) => answer(pointer, 0),
          xWrite: () => capi.SQLITE_READONLY,
          xTruncate: () => capi.SQLITE_READONLY,
          xSync: () => capi.SQLITE_READONLY,
          xLock: () => capi.SQLITE_OK,
          xUnlock: () => capi.SQLITE_OK,
          xClose: () => capi.SQLITE_OK,
        },
      },
      vfs: {
        struct,
        name: this.name,
        methods: {
          xOpen: (_vfs, _name, file, flags) => {
            const isDatabase = (flags & capi.SQLITE_OPEN_MAIN_DB) !== 0;
            // A `sqlite3_file` is a pointer to its methods.
            wasm.pokePtr(file, isDatabase ? io.pointer : 0);
            return isDatabase ? capi.SQLITE_OK : capi.SQLITE_CANTOPEN;
          },
          xFullPathname: (_vfs, name, length, pointer) => {
            wasm.cstrncpy(pointer, name, length);
            return capi.SQLITE_OK;
          },
          xAccess: (_vfs, _name, _flags, pointer) => answer(pointer, 0),
          xDelete: () => capi.SQLITE_READONLY,
        },
      },
    });
  }

  /** Makes the image the file, for as long as `use` runs. */
  serving<Result>(image: DatabaseImage, use: () => Result): Result {
    this.#image = image;
    try {
      return use();
    } catch (error) {
      throw this.#failure ?? error;
    } finally {
      this.#image = this.#failure = undefined;
    }
  }
}
