name: every-kind
model: script/team-turns.yaml
budget: {tokens: 900000}
inputs: [notes.txt]
figures: flag
variables: [{name: names, type: list, default: [A, B, 丙]}]
agents: [{id: a, tools: [read_file, write_file, edit_file], max_retries: 1, max_output_tokens: 500}]
tasks:
  - {id: rate, agent_id: a, for_each: vars.names, max_failures: 1, prompt_template: "Rate {item}.", output_schema: {type: object, required: [good]}}
  - {id: never, agent_id: a, prompt_template: p, when: "false"}
  - {id: bull, agent_id: a, prompt_template: "Round {round}.", depends_on: [rate, never]}
  - {id: bear, agent_id: a, prompt_template: Answer., depends_on: bull}
  - {id: write, agent_id: a, prompt_template: Write it up., depends_on: bear, approval: true}
loops: [{tasks: [bull, bear], max_rounds: 2}]
