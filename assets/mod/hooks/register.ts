// wavedeck's mod for Claude Code. It only relays: `wavedeck relay` decides everything, and whenever
// that program says nothing or cannot be run, the session goes on as it would without the mod.

import type { EngineInterface, Register, ToolCheckResult } from 'claude-code'

import { PROGRAM } from './program'

type Reply = {
  // The person's answer to a prompt.
  verdict?: ToolCheckResult
  // The file that changes when a message is waiting.
  watch?: string
  // The messages that were waiting.
  prompt?: string
}

// During a long turn, the figures are sent with a tool call, but no more often than this.
const FIGURES_EVERY_MS = 5000

let isInteractive = false
let isInTurn = false
let mayHaveMessages = false
let figuresSentAt = 0

async function relay($: EngineInterface, event: string, fields: object = {}): Promise<Reply> {
  try {
    const input = JSON.stringify({
      event,
      session_id: await $.session.id(),
      transcript_path: (await $.session.info()).transcriptPath,
      cwd: await $.session.cwd(),
      ...fields,
    })
    const env = await $.process.hookEnv()
    let output = ''
    // Unlike `run`, `spawn` ends the program when the call that it is holding is interrupted.
    for await (const piece of $.process.spawn({ argv: [PROGRAM, 'relay'], env, input })) {
      if (piece.stream === 'stdout') output += piece.text
    }
    return { ...JSON.parse(output) }
  } catch {
    return {}
  }
}

async function sendFigures($: EngineInterface): Promise<void> {
  figuresSentAt = await $.clock.now()
  await relay($, 'figures', { usage: await $.session.usage(), agents: await $.agent.list() })
}

// During a turn, wavedeck's hook brings messages with the next tool call.
async function submitMessages($: EngineInterface): Promise<void> {
  if (isInTurn || !mayHaveMessages) return
  mayHaveMessages = false
  const { prompt } = await relay($, 'wake')
  if (prompt === undefined) return
  // Those that did not fit in this prompt follow when its turn ends.
  mayHaveMessages = true
  await $.prompt.submit({ text: prompt })
}

// The session never waits for this work, and never hears of its failure.
function inBackground(work: Promise<void>): void {
  work.catch(() => undefined)
}

export const register: Register = on => {
  on('session.start', ($, e, next) => {
    isInteractive = e.isInteractive
    if (isInteractive) inBackground(sendFigures($))
    return next(e)
  })

  // The client watches the file itself, so nothing runs while the session is idle.
  on('classic.SessionStart', async ($, e, next) => {
    const result = await next(e)
    const { watch } = await relay($, 'listen', { session_id: e.session_id })
    if (watch === undefined) return result
    return { ...result, watchPaths: [...(result.watchPaths ?? []), watch] }
  }).catch((_$, e, next) => next(e))

  on('classic.FileChanged', ($, e, next) => {
    if (!e.file_path.endsWith('.wavedeck-wake')) return next(e)
    mayHaveMessages = true
    inBackground(submitMessages($))
    return {}
  }).catch((_$, e, next) => next(e))

  on('turn.start', (_$, e, next) => {
    if (e.agentId === undefined) isInTurn = true
    return next(e)
  })

  on('turn.complete', async ($, e, next) => {
    const result = await next(e)
    if (e.agentId === undefined) isInTurn = false
    if (isInteractive) {
      inBackground(submitMessages($))
      inBackground(sendFigures($))
    }
    return result
  })

  on('tool.check', async ($, e, next) => {
    const verdict = await next(e)
    if (!isInteractive || e.tool_use_id === undefined) return verdict
    if ((await $.clock.now()) - figuresSentAt >= FIGURES_EVERY_MS) inBackground(sendFigures($))
    // Whatever the client allows or denies by itself is never relayed, so it cannot be overturned.
    if (verdict.decision !== 'ask') return verdict
    const reply = await relay($, 'ask', {
      tool_name: e.tool,
      tool_input: e.input,
      tool_use_id: e.tool_use_id,
      agent_id: e.agentId,
      approver: e.approver,
      is_read_only: e.isReadOnly,
      reason: verdict.reason,
      rule: verdict.rule,
    })
    return reply.verdict ?? verdict
  }).catch((_$, e, next) => next(e))
}
