import { useEffect, useState } from "preact/hooks";
import { totalText } from "../../../model/change-words";
import type { ChangeTotal } from "../../../model/session";
import { plural } from "../../../model/text";
import type { UsedFile } from "../types";
import { usePage, useQuery } from "./context";
import { editor } from "./editor";
import { FileName, LineLink, Scroller } from "./parts";

function FileTable({ name, files }: { name: string; files: UsedFile[] }) {
  if (files.length === 0) return null;
  return (
    <table>
      <caption>
        {name} <span class="quiet">{plural(files.length, "file")}</span>
      </caption>
      <thead>
        <tr>
          <th scope="col">File</th>
          <th scope="col" class="number">
            {files[0]?.changes ? "Changes" : ""}
          </th>
          <th scope="col" class="number">
            Reads
          </th>
          <th scope="col" class="last-use">
            Conversation
          </th>
        </tr>
      </thead>
      <tbody>
        {files.map(({ path, shortPath, reads, changes, isDeleted, line }, index) => (
          <tr key={path}>
            <th scope="row">
              <button
                type="button"
                class={isDeleted ? "link cut deleted" : "link cut"}
                data-focus={`file-${name}-${index}`}
                onClick={() => editor.openFile(path)}
              >
                <FileName path={shortPath} />
              </button>
            </th>
            <td class="number">{changes || ""}</td>
            <td class="number">{reads || ""}</td>
            <td class="last-use">
              <LineLink id={`use-${name}-${index}`} line={line}>
                {isDeleted ? "Deleted" : changes > 0 ? "Last change" : "Last read"}
              </LineLink>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** It takes a read of the whole session, so it is asked for again only after another edit. */
function Total({ editCount }: { editCount: number }) {
  const { fail } = usePage();
  const [total, setTotal] = useState<ChangeTotal>();
  useEffect(() => void editor.changeTotal().then(setTotal, fail), [editCount]);
  if (!total?.files) return null;
  return (
    <p id="changes">
      <b>{totalText(total)}</b>{" "}
      <button type="button" class="link" data-focus="changes" onClick={() => editor.showChanges()}>
        Show changes
      </button>
    </p>
  );
}

export function FilesView() {
  const files = useQuery(editor.pageFiles);
  if (!files) return null;
  return (
    <Scroller view="files">
      <Total editCount={files.reduce((sum, { changes }) => sum + changes, 0)} />
      <FileTable name="Changed" files={files.filter(({ changes }) => changes > 0)} />
      <FileTable name="Read" files={files.filter(({ changes }) => changes === 0)} />
      <p class={files.length === 0 ? "empty" : "quiet"}>
        {files.length === 0 && "No file has been read or changed. "}
        What a shell command changes is not known. A subagent's edits are in the changes, and not in these lists.
      </p>
    </Scroller>
  );
}
