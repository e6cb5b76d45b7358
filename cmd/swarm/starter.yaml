# Check it:  swarm validate task.yaml
# Run it:    swarm run task.yaml --model openai/gpt-5 --var question="..."
# For completion in an editor, save the output of `swarm schema` and point the editor at it.
name: starter

variables:
  - name: question
    description: What the team should decide
    default: Should a small town heat its schools with heat pumps?

agents:
  - id: advocate
    role: Advocate
    system_prompt: Argue the side you are given in under 200 words. Say which of your claims need checking.
  - id: judge
    role: Judge
    system_prompt: Weigh arguments on their merits, and be plain about what is unknown.

tasks:
  # These two depend on nothing, so they run at the same time.
  - id: for
    agent_id: advocate
    prompt_template: "Argue for yes: {question}"
  - id: against
    agent_id: advocate
    prompt_template: "Argue for no: {question}"
  # This one is shown both results. Nothing depends on it, so its result is printed.
  - id: decide
    agent_id: judge
    prompt_template: "Decide: {question}"
    depends_on: [for, against]
