import { plural } from "../../../model/text";
import type { UsedFile } from "../types";
import { useQuery } from "./context";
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

export function FilesView() {
  const files = useQuery(editor.pageFiles);
  if (!files) return null;
  return (
    <Scroller view="files">
      <FileTable name="Changed" files={files.filter(({ changes }) => changes > 0)} />
      <FileTable name="Read" files={files.filter(({ changes }) => changes === 0)} />
      <p class={files.length === 0 ? "empty" : "quiet"}>
        {files.length === 0 && "No file has been read or changed. "}
        What a shell command changes, and what a subagent does, is not listed here.
      </p>
    </Scroller>
  );
}
