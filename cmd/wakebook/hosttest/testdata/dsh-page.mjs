// Plays the person at DeepSeek Harness's web page: starts a session, gives each prompt
// in turn, and answers the approval cards. Prints each card as a line of JSON.
// Usage: node dsh-page.mjs URL '{"preset": NAME, "prompts": [TEXT], "allow": [CALL_ID]}'

const url = process.argv[2]
const { preset, prompts, allow } = JSON.parse(process.argv[3])

async function post(path, message) {
  const response = await fetch(`${url}/api/${path}`, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(message) })
  return response.json()
}

async function ask(method, payload) {
  const { result } = await post(method, { type: 'client-request', rpcId: crypto.randomUUID(), method, payload })
  if (!result.ok) throw new Error(`${method}: ${JSON.stringify(result)}`)
  return result.value
}

let turn = Promise.withResolvers()
const socket = new WebSocket(`${url.replace('http', 'ws')}/api/events.mux`)
socket.onmessage = ({ data }) => {
  const { rpcId, payload } = JSON.parse(data)
  if (payload.type === 'approval/requested') {
    const { sessionId, approvalId, callId } = payload
    console.log(JSON.stringify(payload))
    const outcome = allow?.includes(callId) ? 'allowed-once' : 'rejected'
    post('respond', { type: 'client-response', rpcId, result: { ok: true, value: { sessionId, approvalId, outcome } } })
  } else if (payload.event?.type === 'turn/end') {
    turn.resolve()
  }
}
await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }))

const { workspace } = await ask('workspace.create', { path: process.cwd() })
const { sessionId } = await ask('session.create', { workspaceId: workspace.workspaceId, agentPreset: preset })
for (const text of prompts) {
  turn = Promise.withResolvers()
  await ask('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text }] })
  await turn.promise
}
process.exit(0)
