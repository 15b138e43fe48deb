/** WebAssembly in base64, which `npm run build` compiles from assembly/project.ts. */
declare const code: string;
export default code;
