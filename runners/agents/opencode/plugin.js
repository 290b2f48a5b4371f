// Calls loop-tui's hooks from opencode, in the form in which Claude Code would. A hook that breaks denies nothing.
import { spawn } from "node:child_process"
import { readFileSync } from "node:fs"
import { resolve } from "node:path"

const TOOLS = { bash: "Bash", edit: "Edit", multiedit: "Edit", write: "Write", read: "Read" }

export const LoopTui = async ({ directory }) => {
  const table = JSON.parse(readFileSync(process.env.LOOP_TUI_HOOKED, "utf8")).hooks
  const isAttended = process.env.LOOP_ROLE === "attach"
  let mainSession

  const ask = (event, fields) =>
    new Promise((answer) => {
      const { command, timeout } = table[event][0].hooks[0]
      const hook = spawn("/bin/sh", ["-c", command], { stdio: ["pipe", "pipe", "ignore"] })
      const late = setTimeout(() => (hook.kill(), answer({})), timeout * 1000)
      let reply = ""
      hook.stdout.on("data", (data) => (reply += data))
      hook.stdin.on("error", () => {})
      hook.on("error", () => (clearTimeout(late), answer({})))
      hook.on("close", () => {
        clearTimeout(late)
        try {
          answer(JSON.parse(reply).hookSpecificOutput ?? {})
        } catch {
          answer({})
        }
      })
      hook.stdin.end(JSON.stringify({ hook_event_name: event, cwd: directory, ...fields }))
    })

  const call = ({ tool, sessionID }, args = {}) => ({
    tool_name: TOOLS[tool] ?? tool,
    tool_input: { command: tool === "bash" ? args.command : args.patchText, file_path: args.filePath },
    cwd: resolve(directory, typeof args.workdir === "string" ? args.workdir : "."),
    agent_id: sessionID === mainSession ? undefined : sessionID,
  })

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      if (mainSession) return
      mainSession = sessionID
      const { additionalContext } = await ask("SessionStart", {})
      const prompt = parts.find((part) => part.type === "text")
      if (!additionalContext || !prompt) return
      // Its interface hides a synthetic part, so the operator sees only their own words.
      if (isAttended) parts.push({ ...prompt, id: `${prompt.id}0`, text: additionalContext, synthetic: true })
      else prompt.text += `\n\n${additionalContext}`
    },
    "tool.execute.before": async (input, { args }) => {
      const reply = await ask("PreToolUse", call(input, args))
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    "tool.execute.after": async (input, result) => {
      if (typeof result?.output !== "string") return
      const response = { stdout: input.tool === "bash" ? result.output : "" }
      const { additionalContext } = await ask("PostToolUse", { ...call(input, input.args), tool_response: response })
      if (additionalContext) result.output += `\n\n${additionalContext}`
    },
    // opencode's own stream says nothing while it waits to try again, however long that is.
    event: async ({ event: { type, properties } }) => {
      if (type === "session.status" && properties.status.type === "retry" && !isAttended)
        process.stdout.write(JSON.stringify({ ...properties.status, timestamp: Date.now() }) + "\n")
    },
  }
}
