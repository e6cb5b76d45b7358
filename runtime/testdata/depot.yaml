model: script/depot-turns.yaml
figures: flag
variables: [{name: depot, required: true}]
agents: [{id: clerk, tools: [stock_level]}]
tasks: [{id: count, agent_id: clerk, prompt_template: "What does the {depot} depot hold?"}]
