import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";

const FOLDER = "";
const HOOK_MILLISECONDS = 5000;

function start(program, args, input, options) {
  return new Promise((resolve) => {
    const done = (error, stdout, stderr) => resolve({ error, stdout, stderr });
    try {
      const settings = { killSignal: "SIGKILL", windowsHide: true, ...options };
      const child = execFile(program, args, settings, done);
      child.stdin.on("error", () => {});
      child.stdin.end(input);
    } catch (error) {
      done(error, "", "");
    }
  });
}

// No shell is involved, so the arguments stay text.
export async function run(name, args, input, options) {
  const places = FOLDER ? [join(FOLDER, name)] : [];
  let result;
  for (const program of [...places, name, join(homedir(), ".local/lib/saidonce", name)]) {
    result = await start(program, args, input, options);
    if (result.error?.code !== "ENOENT") break;
  }
  return result;
}

// Whatever goes wrong, the answer is empty and the agent goes on.
export async function ask(agent, event) {
  try {
    const options = { timeout: HOOK_MILLISECONDS };
    const { stdout } = await run("saidonce-hook", [agent], JSON.stringify(event), options);
    return JSON.parse(stdout) ?? {};
  } catch {
    return {};
  }
}

// The user's copy, the project's and a package may all be loaded. Only the first acts.
// Returns the function that gives the role up again, or null for a later copy.
export function claim(role, copy) {
  const owners = (globalThis[Symbol.for("saidonce")] ??= new Map());
  if ((owners.get(role) ?? copy) !== copy) return null;
  owners.set(role, copy);
  return () => owners.delete(role);
}
