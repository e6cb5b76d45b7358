# A team of three, worded for a very small model.
name: trio
variables:
  - {name: symbol, required: true}
market: {symbols: ["{symbol}"], days: 3}
figures: flag
agents:
  - {id: analyst, temperature: 0, max_output_tokens: 200, max_iterations: 8, timeout_seconds: 600, idle_timeout_seconds: 600, tools: [calculate]}
  - {id: writer, temperature: 0, max_output_tokens: 200, timeout_seconds: 600, idle_timeout_seconds: 600}
tasks:
  - {id: price, agent_id: writer, prompt_template: "What was the close of {symbol} on the last date in the table? Answer in one short sentence."}
  - {id: sum, agent_id: analyst, prompt_template: 'Compute 417 * 23. Start your answer with <tool_call> and call the tool named "calculate" with the argument "expression".'}
  - {id: summary, agent_id: writer, depends_on: [price, sum], prompt_template: Repeat the two results above in one short sentence.}
