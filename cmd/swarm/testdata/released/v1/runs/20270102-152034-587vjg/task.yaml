# yaml-language-server: $schema=../../docs/task.schema.json
name: committee
description: Two analysts and a chair judge ACME, a made-up company with made-up prices.

market:
  as_of: 2024-06-28   # the file goes on for another month, which no agent sees
  days: 20
  files: {ACME: made-up-acme.csv}

goal:
  objective: Judge the trend and the risk of ACME
  criteria:
    - {text: The recent price and trend, max_age_days: 7}
    - The risk over the past year

agents:
  - id: analyst
    role: Equity analyst
    system_prompt: ACME is made up, and its prices are all that is known of it. Record your main finding as evidence for the goal. Keep to 120 words.
    tools: [technical_indicators, write_file]
  - id: chair
    role: Committee chair
    system_prompt: Decide from the evidence, and say that the company and its prices are made up.

tasks:
  - id: trend
    agent_id: analyst
    prompt_template: Describe the trend of ACME.
  - id: risk
    agent_id: analyst
    prompt_template: Describe the risk of ACME, and save your answer as report.md.
  - id: decide
    agent_id: chair
    depends_on: [trend, risk]
    prompt_template: Audit the goal and complete it if the evidence allows. Then give the committee's view in Markdown, with a table of key figures.
